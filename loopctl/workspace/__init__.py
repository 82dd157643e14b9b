"""The project on disk: its files, settings, stored loops and child processes."""
