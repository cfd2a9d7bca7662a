models:
  - name: fh_basis_inputs
    description: One row per window row, with the numbers that PCA distance is measured on.

  - name: fh_basis_fit
    description: One row, with the PCA basis in force as JSON.

  - name: fh_basis
    description: One row per PCA basis ever fitted. Append-only.

  - name: fh_nodes
    description: >
      One row per window row, with what later neighbours may see of it, and its place in PCA space.

  - name: fh_edges_time
    description: One row per edge from one of the latest rows within the time window.

  - name: fh_edges_entity
    description: One row per edge and entity, from one of the latest rows that share it.

  - name: fh_edges_pca
    description: One row per edge from one of the nearest earlier rows in PCA space.

  - name: fh_node_edges
    description: One row per edge and relation, between node numbers.

  - name: fh_edges
    description: >
      One row per edge and relation that this run needed, from an earlier transaction (`source_id`)
      to a later one (`target_id`). The relation is `time`, `pca` or an entity's name.
