"""One folder for each program whose sessions can run a loop through hooks."""
