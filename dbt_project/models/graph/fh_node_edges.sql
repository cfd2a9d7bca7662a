-- One row per edge and relation, between node numbers. `step` is 1 for the nearest source.
{{ config(materialized='fh_view') }}

select * from {{ ref('fraudhouse', 'fh_edges_time') }}
union all
select * from {{ ref('fraudhouse', 'fh_edges_entity') }}
union all
select * from {{ ref('fraudhouse', 'fh_edges_pca') }}
