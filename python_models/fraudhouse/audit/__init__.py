"""Great Expectations on what a run is about to add, before any of it counts."""
