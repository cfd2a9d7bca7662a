"""The analysts' page: `fraudhouse review`."""
