"""A user's repository in a sandbox, and a run over it."""

import json

from tests.support.relay import PLAN, Relay, checklist, tick
from tests.support.sandbox import wait_for

LINES = "".join(f"{n}\n" for n in range(1, 10))
TICK = tick("Alpha")
HOLD = 'touch "$TMPDIR/holding"; until [ -e "$TMPDIR/go" ]; do sleep 0.05; done'


class Repository:
    def __init__(self, box):
        self.box = box

    def start(self, files=None, tasks=("Alpha",)):
        self.sh("git init -q -b main")
        self.box.commit({PLAN: checklist(*tasks), **(files or {})})

    def sh(self, script):
        result = self.box.run("sh", "-ec", script)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def hook(self, name, script):
        self.box.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
        (self.box.root / ".git/hooks" / name).chmod(0o755)

    def add_remote(self):
        self.sh(
            "git init -q --bare -b main ../remote; git remote add origin ../remote; git push -qu origin main"
        )

    def run(self, *steps, flags=()):
        self.relay = Relay(self.box, *steps)
        code = self.relay.run(*flags)
        self.said = self.relay.result.stdout + self.relay.result.stderr
        return code

    def hold(self, *steps, flags=()):
        """Starts a run, and returns once something in it has come to HOLD."""
        self.relay = Relay(self.box, *steps)
        self.runner = self.relay.spawn(*flags)
        wait_for((self.box.base / "t/holding").exists)

    def let_go(self):
        (self.box.base / "t/go").touch()
        code = self.runner.wait(120)
        self.said = (self.box.base / "output").read_text()
        return code

    def go_on(self, *flags):
        result = self.box.loopctl("run", "--continue", *flags)
        self.said = result.stdout + result.stderr
        return result.returncode

    def committed(self, path, commit="HEAD"):
        """None if the commit has no such file."""
        result = self.box.run("git", "show", f"{commit}:{path}")
        return None if result.returncode else result.stdout

    def read(self, path):
        return (self.box.root / path).read_text()

    def concerns(self):
        return json.dumps(json.loads(self.box.loopctl("report", "--json").stdout)["concerns"])
