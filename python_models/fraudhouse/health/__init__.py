"""How a project is doing: the records that builds leave, and what `status` makes of them."""
