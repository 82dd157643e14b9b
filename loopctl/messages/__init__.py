"""The words that the agent and the user are told about a loop."""
