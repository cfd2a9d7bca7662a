"""From features to a stored model, and from that model to scores."""
