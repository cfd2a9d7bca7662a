"""The HTML report, made from the published file alone."""
