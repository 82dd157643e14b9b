"""Follows the commands of a loop through the scripts that they run."""
