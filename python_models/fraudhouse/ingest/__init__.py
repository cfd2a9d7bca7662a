"""From files to typed rows with no card number in them. Nothing here needs the work database."""
