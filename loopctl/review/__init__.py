"""Puts the files of a diff in the order in which a person should read them."""
