"""The built-in agent. Only `working`, `cycle`, `conversation` and `providers` need the extra `agent`."""
