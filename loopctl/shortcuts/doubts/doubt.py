"""The finding that a doubt is."""

from loopctl.model.findings import Finding
from loopctl.model.shortcuts import shortcut


def doubt(path: str, line: int, subject: str, message: str) -> Finding:
    return shortcut("doubt", path, subject, message, line=line, reach="nothing")
