"""Shows loops and measurements to people and to programs. Views only read."""
