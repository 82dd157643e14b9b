"""Runs `loopctl` in a fork of a Python that has already imported it.

Imports are most of what a command costs, and the tests run thousands. The fork has its own environment,
folder, streams and exit code, like any process. `box.run("loopctl", ...)` still starts one from nothing.
"""

import atexit
import functools
import gc
import importlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

_COMMAND = str(Path(sys.executable).with_name("loopctl"))
# Python reads these as it starts, so a fork cannot be given other values.
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ")
_ENVIRONMENT = {"LANG": "C.UTF-8"}
_AGENT_MODULES = ("loopctl.agent.providers", "pydantic_ai.models.deepseek")
_TIMEOUT = 600
_busy = threading.Lock()


def run_forked(arguments, cwd, env, stdin):
    """Return what `subprocess.run` would, or None if this command needs a process started from nothing."""
    at_start = {name: value for name, value in env.items() if name.startswith(_READ_AT_START)}
    is_ours = shutil.which("loopctl", path=env["PATH"]) == _COMMAND
    if at_start != _ENVIRONMENT or not is_ours or not _busy.acquire(blocking=False):
        return None
    try:
        with tempfile.TemporaryDirectory() as folder:
            streams = [Path(folder, name) for name in ("in", "out", "error")]
            streams[0].write_text(stdin)
            code = _ask(_server(arguments[:1] == ("agent",)), [arguments, cwd, env, streams])
            return subprocess.CompletedProcess(arguments, code, *(file.read_text() for file in streams[1:]))
    finally:
        _busy.release()


def _ask(server, request):
    try:
        print(json.dumps(request, default=os.fsdecode), file=server.stdin, flush=True)
        return int(server.stdout.readline())
    except BaseException:
        # Or the next command would get this one's answer.
        _server.cache_clear()
        raise


@functools.cache
def _server(for_agent):
    """The built-in agent has its own, since its libraries are slow to load and no other command uses them."""
    server = subprocess.Popen(
        [sys.executable, "-P", __file__, *(_AGENT_MODULES if for_agent else ())],
        env=_ENVIRONMENT | {"HOME": os.devnull},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    atexit.register(server.communicate)
    return server


def _load(more):
    """Import the command line and all that its commands import on demand, and build the validators."""
    from loopctl import cli
    from loopctl.model.record import Record

    source = "".join(file.read_text() for file in sorted(Path(cli.__file__).parent.glob("*.py")))
    for name in [*re.findall(r"from (loopctl\.(?!agent)[\w.]+) import", source), *more]:
        importlib.import_module(name)
    records = Record.__subclasses__()
    for record in records:
        record.model_rebuild(raise_errors=False)
        records += record.__subclasses__()
    gc.freeze()


def _serve():
    """Return only in a fork, with the request that it is to carry out."""
    for line in sys.stdin:
        if not (child := os.fork()):
            return json.loads(line)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    sys.exit()


def _become(arguments, cwd, env, streams):
    for number, name in enumerate(streams):
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND if number else os.O_RDONLY
        os.dup2(descriptor := os.open(name, flags, 0o600), number)
        os.close(descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    sys.argv = [_COMMAND, *arguments]
    signal.alarm(_TIMEOUT)


if __name__ == "__main__":
    from loopctl.cli.boundary import main

    _load(sys.argv[1:])
    _become(*_serve())
    main()
