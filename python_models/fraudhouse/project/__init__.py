"""A user's project: making it, reading its settings and building it."""
