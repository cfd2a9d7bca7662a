"""Removes rows for good: those of a forgotten entity, of an unloaded file, or past retention."""
