"""Recognises files that exist to hold credentials, such as `.env` and private keys."""

import re

from loopctl.secrets.passwords import possible_passwords

_NAME = re.compile(
    r"\.env([._-].*)?|.*\.(env|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate(\.backup)?)|\.dev\.vars"
    r"|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|[._]netrc|\.(pgpass|pypirc|htpasswd|git-credentials)"
    r"|\.?credentials(\.json)?|client_secret.*\.json",
    re.IGNORECASE,
)
# These are often committed with no secret in them.
_SETTINGS = re.compile(r"\.(envrc|npmrc|yarnrc\.yml)|\.?(secrets?|credentials)\.(ya?ml|json|toml|ini)")
_TEMPLATE = re.compile(
    r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|defaults?|schema)(?:$|[._-])|\.(?:[cm]?[jt]s|md)$",
    re.IGNORECASE,
)
_PRIVATE_KEY = re.compile(
    rb"^-----BEGIN [A-Z ]*PRIVATE KEY|\A\s*\{\s*\"type\":\s*\"service_account\"", re.MULTILINE
)
_KEY_FILE = re.compile(r"[^.]*|.*\.(pem|crt|asc|priv|json)", re.IGNORECASE)


def holds_credentials(path: str, content: bytes = b"") -> bool:
    """Tell whether a file is a store of credentials, by its name or by being a private key.

    A template such as `.env.example` is none, and neither is source code that has a key in it.
    """
    name = path.rpartition("/")[2]
    if _NAME.fullmatch(name) and not _TEMPLATE.search(name):
        return True
    if _SETTINGS.fullmatch(name):
        return any(possible_passwords(content.decode(errors="replace")))
    is_bare_key = content.startswith(b"-----BEGIN ") or _KEY_FILE.fullmatch(name)
    return bool(is_bare_key and _PRIVATE_KEY.search(content))
