-- One row per reason, link, drift bin or training profile. `record` says which.
{{ fraudhouse.history() }}

select * from {{ ref('fraudhouse', 'fh_new_findings') }}
