-- One row per transaction and load: its score, written once.
{{ fraudhouse.history() }}
-- depends_on: {{ ref('fraudhouse', 'fh_audit') }}

select * from {{ ref('fraudhouse', 'fh_new_scores') }}
order by occurred_second
