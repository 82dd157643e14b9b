"""Puts a job's changes to the plan on the plan as it is now."""
