"""The guard only reads these commands. None is ever run."""

import dataclasses

import pytest

from loopctl.guard.calls import Run
from loopctl.guard.decide import decide
from loopctl.guard.policy import Policy
from loopctl.model.scope import IgnoreRules
from tests.support.files import write


class Guard:
    def __init__(self, base):
        self.home, self.temp, self.added = base / "home", base / "temp", base / "added"
        self.root = self.home / "my projé"
        write(self.home, {".bashrc": "", "Documents/thesis.txt": "", ".state/loopctl/latest": ""})
        write(self.added, {"lib/x.py": ""})
        write(self.temp, {"old/log": "", "copy/golden/a.txt": "changed"})
        files = "src/app.py src/old.py tests/test_app.py README.md package.json .env .git/HEAD"
        files += (
            " .git/hooks/pre-commit build/out.js node_modules/x/index.js golden/a.txt .githooks/pre-commit"
        )
        write(self.root, dict.fromkeys(files.split(), ""))
        (self.root / "away").symlink_to(self.home / "Documents")
        self.policy = Policy(
            root=self.root,
            home=self.home,
            state=self.home / ".state/loopctl",
            protect=("golden/", ".env"),
            ignore=IgnoreRules(patterns={"": ("build/", "node_modules/", ".env", "__pycache__/")}),
            blocklist=("terraform apply", "npm publish"),
            temporary=(self.temp,),
            added=lambda: [self.added],
            variables={"TMPDIR": str(self.temp), "ADDED": str(self.added)},
        )

    def __call__(self, call, **changes):
        policy = dataclasses.replace(self.policy, **changes)
        return decide(policy, Run(call) if isinstance(call, str) else call)


@pytest.fixture(scope="module")
def guard(tmp_path_factory):
    return Guard(tmp_path_factory.mktemp("machine").resolve())
