"""Text that tries to be more than text, and secrets that are made here and open nothing."""

import base64
import hashlib

MARKUP = (
    "<img src=x onerror=alert(1)></title></pre></details><script>alert(2)</script> **bold** [red]rich[/red] "
    "[link](//a.invalid) ![i](i.png) | ``` &amp; @someone fixes #1 www.a.invalid {{ 7*7 }}"
)
ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b31m\u202e"
KEY_LINES = [base64.b64encode(hashlib.sha384(bytes([n])).digest()).decode() for n in range(20)]
TOKEN = "ghp_" + "".join(filter(str.isalnum, KEY_LINES[19]))[:36]
PASSWORD = "c0rrect-h0rse"


def private_key(lines):
    begin, end = (f"-----{edge} PRIVATE KEY-----" for edge in ("BEGIN", "END"))
    return "\n".join([begin, *lines, end, ""])
