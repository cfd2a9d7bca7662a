"""What `fraudhouse init` proposes for a user's files, and why."""
