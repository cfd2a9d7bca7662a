-- One row, with what a purge of stored secrets, or an erasure, must know about the project.
{{ config(materialized='fh_view') }}
-- depends_on: {{ ref('fraudhouse', 'fh_settings') }}
{%- set in_use = fraudhouse.models_not_after('fh_new_loads') + ['fh_appends'] %}

select
    {{ fraudhouse.last_commit().format }} as format_version,
    {{ fraudhouse.text_literal(this.database or '') }} as database_name,
    {{ fraudhouse.text_literal(this.schema) }} as schema_name,
    {{ fraudhouse.text_literal(tojson(fraudhouse.history_models() + ['fh_findings'])) }} as history_tables,
    {{ fraudhouse.text_literal(tojson(in_use)) }} as tables_in_use,
    {{ fraudhouse.text_literal((invocation_args_dict.get('log_path') or 'logs') | string) }} as log_path,
    erasure.*
from {{ fraudhouse.erasure_state() }} as erasure
