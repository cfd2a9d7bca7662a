"""What the two servers share: tokens, listening, limits and logs."""
