"""How good a method is, and whether a difference between two is more than noise."""
