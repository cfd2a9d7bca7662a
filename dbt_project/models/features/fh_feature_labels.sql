-- One row per change of label that features and edges may see: all but analysts' verdicts of fraud.
-- Where defrauded cards get blocked, a model learns that a known fraud means little more of it, and
-- a verdict would lower the card's next scores. A verdict makes those payments alert instead.
{%- set has_verdicts = fraudhouse.has_verdicts() %}
{{ config(materialized='fh_view') }}
-- depends_on: {{ ref('fraudhouse', 'fh_window_labels') }}
-- depends_on: {{ ref('fraudhouse', 'fh_active_label_events') }}
-- depends_on: {{ ref('fraudhouse', 'fh_window') }}

{% if has_verdicts -%}
{{ fraudhouse.label_timeline('not (events.is_verdict and events.is_fraud)') }}
{%- else -%}
select * from {{ ref('fraudhouse', 'fh_window_labels') }}
{%- endif %}
