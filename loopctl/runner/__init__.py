"""The fresh-context loop: a new agent process for every iteration."""
