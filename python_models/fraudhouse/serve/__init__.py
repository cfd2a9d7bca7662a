"""The decision API: one payment in, the warehouse's own score out."""
