"""Finds, when a model is trained, the columns that stand for the person behind a payment."""
