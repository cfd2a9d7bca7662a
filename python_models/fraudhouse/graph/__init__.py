"""The PCA basis, and the part of the graph that a batch of rows needs."""
