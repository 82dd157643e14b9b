"""Passwords that are made here and open nothing."""

import hashlib


def made_up_password(seed):
    """Return one that has no shape to be recognised by, and is the same for the same seed."""
    return "z" + hashlib.sha256(seed.encode()).hexdigest()[:17] + "7"
