"""Recognises credentials, in text and as whole files, so that they reach no output and no commit."""
