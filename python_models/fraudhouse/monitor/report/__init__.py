"""The report and the model's document, and the charts, styles and queries that pages share."""
