"""A recorded agent, played through the real hooks, checkers and judge."""
