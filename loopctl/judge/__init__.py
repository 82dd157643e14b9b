"""Decides. Pure functions on plain data: no I/O and no clock."""
