models:
  - name: fh_plan
    description: >
      One row: whether this run trains and why, the champion before it, and the bounds of the
      window.

  - name: fh_window
    description: >
      One row per transaction that this run needs, numbered in time order as `node`. Targets are the
      rows that get features: the new ones, and the training period when training is due.

  - name: fh_window_labels
    description: One row per change in the label of a window row, with the time for which it stood.

  - name: fh_label_changes
    description: One row per change of label that features may use. Empty at delay 0.

  - name: fh_activity
    description: >
      One row per target, with counts, amounts and gaps of each of its entities before it.

  - name: fh_card_pairs
    description: >
      One row per target, with its card's history at the same merchant, device or category.

  - name: fh_label_history
    description: One row per target, with the labels of each of its entities as known before it.

  - name: fh_category_history
    description: One row per category column, value, currency and day, with sums over earlier days.

  - name: fh_own_features
    description: One row per target, with its own columns and the history of its categories.

  - name: fh_features
    description: >
      One row per target, with every feature as float32. A name starts with its kind: `row`, `num`
      and `cat` come from the row, `seen` from earlier rows, and `known` from earlier labels.
