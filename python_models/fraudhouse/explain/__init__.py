"""What only the run that scores a row can say about it: its reasons, links and drift."""
