"""What both examples need: a git server that wants a token, and a model that fixes one file at a time."""

import base64
import functools
import os
import shutil
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.support.files import TOOLS, git
from tests.support.model import text, tool
from tests.support.sandbox import GOOD
from tests.support.tiers import lacking

TOKEN = "the-token-of-the-repositories"


@contextmanager
def git_server(box):
    """Serves YOU/api.git, which has an error in each of two files."""
    # ruff answers at once, and these tests are not about the checker.
    box.commit({"a.py": "count = one\n", "b.py": "count = two\n", ".loopctl.toml": 'checker = "ruff"\n'})
    served = box.base / "served"
    git(box.base, "clone", "--quiet", "--bare", str(box.root), str(served / "YOU/api.git"))
    git(served / "YOU/api.git", "update-server-info")
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Private, directory=served)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class _Private(SimpleHTTPRequestHandler):
    def do_GET(self):
        if (
            self.headers["Authorization"]
            == "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
        ):
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        return self.end_headers()

    def log_message(self, *_):
        pass


def fix(file):
    return [tool("Read", file_path=str(file)), tool("Write", file_path=str(file), content=GOOD)]


def at_great_cost():
    """An answer whose output alone is worth more than either example's budget."""
    return text("Thought hard.", tokens=3_000_000)


def files_with_token(folder):
    return [path for path in folder.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]


def linter(name):
    found = shutil.which(name, path=os.pathsep.join([str(TOOLS / "linters/bin"), os.environ["PATH"]]))
    return found or lacking(f"{name} is not installed: see what scripts/install-tools says")
