"""Serves mypy's fine-grained checker on the standard streams, and exits when its input is closed.

Unlike dmypy it cannot outlive its parent, and needs no socket or status file. It runs in mypy's interpreter,
so it imports nothing of loopctl and keeps to Python 3.8. Each request is a line with mypy's arguments.
"""

from __future__ import annotations

import json
import os
import sys
from importlib import import_module
from typing import Any

_real_stat = os.stat


def _exact_stat(path: Any, **options: Any) -> os.stat_result:
    """Give a source file a time in microseconds, since mypy compares only whole seconds."""
    found = _real_stat(path, **options)
    if isinstance(path, str) and path.endswith((".py", ".pyi")):
        return os.stat_result((*found[:8], found.st_ctime_ns // 1000, found[9]))
    return found


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    # A plugin may print, and may import a module with the name of one in this folder.
    os.dup2(2, 1)
    if sys.path[0] == os.path.dirname(os.path.realpath(__file__)):
        sys.path[0] = os.path.dirname(sys.executable)
    sys.setrecursionlimit(1 << 14)
    os.stat = _exact_stat
    parse, serve = import_module("mypy.main").process_options, import_module("mypy.dmypy_server").Server
    server: Any = None
    sources: list[object] = []
    earlier = None
    for line in sys.stdin.buffer:
        if line != earlier:
            earlier, (sources, options) = line, parse(json.loads(line)["arguments"], server_options=True)
            options.report_dirs = {}
            if options.follow_imports == "silent":
                options.follow_imports = "normal"  # The server has no such mode.
            server = server or serve(options, os.devnull)
        answer = server.check(list(sources), False, False, 80)
        body = json.dumps({key: answer[key] for key in ("status", "out", "err")}).encode()
        answers.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        answers.flush()
    # Freeing its memory would take seconds.
    os._exit(0)


if __name__ == "__main__":
    main()
