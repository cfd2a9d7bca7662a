"""Scores payments as they happen, with the features, graph and model of the latest build."""
