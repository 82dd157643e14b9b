"""The built-in agent. Only `job`, `turns`, `conversation` and `providers` need the extra `agent`."""
