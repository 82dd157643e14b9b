"""The real `bd`, on MariaDB in place of Dolt, which no package registry has.

Both speak MySQL's protocol. A relay turns Dolt's version control, which no test needs, into no-ops.
"""

import contextlib
import getpass
import json
import os
import re
import socket
import socketserver
import subprocess
import threading

from tests.support.files import installed
from tests.support.sandbox import wait_for

_DOLTS_OWN = re.compile(rb"CALL DOLT_\w+\(|REPLACE INTO dolt_ignore VALUES \(")


class RealBd:
    """A new tracker in the project. Put `self.bin` first on PATH."""

    def __init__(self, project, port, env):
        self.bin, self._project, self._env = installed("beads/bin"), project, env
        self._run("init", "--quiet", "--prefix=bd", f"--server-port={port}", "--skip-agents", "--skip-hooks")

    def __call__(self, *words):
        return json.loads(self._run(*words, "--json"))

    def _run(self, *words):
        command = [self.bin / "bd", *words]
        ended = subprocess.run(command, cwd=self._project, env=self._env, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout

    def create(self, name, *flags, title="Work"):
        self("create", "--id", name, "--title", title, *flags)

    def issue(self, name):
        return self("show", name)[0]


@contextlib.contextmanager
def database(folder):
    """Serve an empty database from this new folder, and yield its port on the loopback address."""
    folder.mkdir()
    flags = ["--no-defaults", f"--user={getpass.getuser()}", f"--datadir={folder}", "--socket=socket"]
    flags += ["--skip-networking", "--skip-grant-tables", "--sql-mode=", "--innodb-log-file-size=8M"]
    flags += ["--innodb-flush-log-at-trx-commit=0", "--debug-no-sync"]
    server = subprocess.Popen([installed("mariadb/bin/mariadbd"), *flags], stderr=subprocess.DEVNULL)
    # A socket's path must be short, and pytest's folders are not.
    handle = os.open(folder, os.O_RDONLY)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.socket(socket.AF_UNIX) as onward:
                onward.connect(f"/proc/self/fd/{handle}/socket")
                threading.Thread(target=_pass_on, args=(onward, self.request), daemon=True).start()
                _pass_on(self.request, onward)

    try:
        wait_for((folder / "socket").exists)
        with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
            relay.daemon_threads = True
            threading.Thread(target=relay.serve_forever, daemon=True).start()
            yield relay.server_address[1]
    finally:
        server.kill()
        server.wait()
        os.close(handle)


def _pass_on(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 20):
            # A packet states its length, so that must not change.
            target.sendall(_DOLTS_OWN.sub(lambda found: b"DO CONCAT(".rjust(len(found[0])), data))
        target.shutdown(socket.SHUT_RDWR)
