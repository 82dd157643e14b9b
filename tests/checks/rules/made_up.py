"""Strings in the shape of credentials, put together here so that no file holds one."""

FILLER = "Fak3" * 12
GITHUB_TOKEN = "ghp" + "_" + FILLER[:36]
AWS_KEY = "AK" + "IA" + "FAKE" * 4
KEY_HEADER = "-----BEGIN " + "PRIVATE KEY-----"
OPAQUE_TOKEN = "n0tReal" * 4
