"""Type checkers. Each can be run cold, by its own command, or kept warm as a server."""
