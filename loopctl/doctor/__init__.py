"""Checks an installation and a project, and gives the remedy for each problem."""
