"""The command line and the hook entry point. They wire the other parts together."""
