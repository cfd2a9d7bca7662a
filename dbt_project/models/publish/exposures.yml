exposures:
  - name: fh_report
    label: The HTML report
    type: analysis
    description: One offline page for managers, written by `fraudhouse report`.
    owner:
      name: Fraud analysts
    depends_on:
      - ref('fraudhouse', 'fh_publish')

  - name: fh_dashboards
    label: BI dashboards
    type: dashboard
    description: Superset and other BI tools, on the published file or its copies.
    owner:
      name: Fraud analysts
    depends_on:
      - ref('fraudhouse', 'fh_publish')
