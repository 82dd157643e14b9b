"""The programs that loopctl runs in a night: agent, check and git hooks.

At each moment of interest they send its name through a FIFO, and stand still until they are let go.
"""

import json
import os
import select
import shlex

from tests.delivery.nights.project import SHARED
from tests.delivery.nights.script import CHECKING, COMMIT_MOMENTS, PUSHING
from tests.support.files import write
from tests.support.relay import PLAN

AGENT_STARTS = "the agent starts"
_PRELUDE = """#!/bin/sh
stage={stage}
reach() {{
    [ -z "${{NIGHT_UNWATCHED:-}}" ] || return 0
    [ -p "$stage/go.$$" ] || mkfifo "$stage/go.$$"
    echo "$$ $1" >"$stage/moments"
    read -r _ <"$stage/go.$$"
}}
"""
_AGENT = f"""cat >"$stage/prompt.$$"
echo "${{LOOPCTL_TASK:-}}" >"$stage/task.$$"
reach '{AGENT_STARTS}'
. "$stage/turn.$$"
"""
# It notes a checksum of the agent's lines, by which a clone can be compared with what was judged.
_CHECK = f"""checksum=$(cat work/*/*.txt {SHARED} | grep '^agent ' | sort | cksum)
if [ -n "${{NIGHT_UNWATCHED:-}}" ]; then echo "$checksum"; else echo "$checksum" >>"$stage/judged"; fi
code=0
for name in $(sed -n 's/^- \\[x\\] Build //p' {PLAN}); do
    [ -e "work/$name/new.txt" ] || {{ echo "$name is ticked and has no file"; code=1; }}
done
reach '{CHECKING}'
exit $code
"""
_PRE_COMMIT = f"""git diff --cached --name-only --no-renames --diff-filter=AM >"$stage/committing"
reach '{COMMIT_MOMENTS[0]}'
if [ -e "$stage/refusal" ]; then
    [ "$(cat "$stage/refusal")" != once ] || rm "$stage/refusal"
    echo 'The repository is frozen.'
    exit 1
fi
code=0
"""
_FIX = """for file in $(cat "$stage/committing"); do
    grep -q '^agent .* $' "$file" || continue
    sed 's/ *$//' "$file" >"$stage/fixed.$$" && mv "$stage/fixed.$$" "$file"
    {afterwards}
done
exit $code
"""
_AFTER_A_FIX = {
    "fixes and fails": "code=1",
    "fixes and stages": 'git add "$file"',
    "the real pre-commit": ":",
}


class Stage:
    def __init__(self, box, script):
        self._box, self._script, self.folder = box, script, box.base / "stage"
        self._prelude = _PRELUDE.format(stage=shlex.quote(str(self.folder)))
        fix = _FIX.format(afterwards=_AFTER_A_FIX[script.fixer]) if script.fixer else ""
        programs = {"agent": _AGENT, "check": _CHECK, "pre-commit": _PRE_COMMIT + fix}
        write(self.folder, {name: self._prelude + text for name, text in programs.items()})
        if script.refuses:
            write(self.folder, {"refusal": script.refuses})
        os.mkfifo(self.folder / "moments")
        # Opened for both reading and writing, a FIFO blocks neither side, whoever has died.
        self._moments = os.open(self.folder / "moments", os.O_RDWR)
        self._gates = []

    def command(self, program):
        return shlex.join(["sh", str(self.folder / program)])

    def tracked_files(self):
        if self._script.fixer != "the real pre-commit":
            return {}
        hook = {"id": "tidy", "name": "tidy", "language": "system", "entry": self.command("pre-commit")}
        hook |= {"always_run": True, "pass_filenames": False}
        return {".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]})}

    def install_hooks(self):
        hooks = {"post-commit": f"reach '{COMMIT_MOMENTS[1]}'\n", "pre-push": f"reach '{PUSHING}'\n"}
        if self._script.fixer == "the real pre-commit":
            self._box.run("pre-commit", "install").check_returncode()
        else:
            hooks["pre-commit"] = f"exec {self.command('pre-commit')}\n"
        folder = self._box.root / ".git/hooks"
        write(folder, {name: self._prelude + text for name, text in hooks.items()})
        for name in hooks:
            (folder / name).chmod(0o755)

    def arrivals(self, seconds):
        """Waits up to that long, and returns the process id and the moment of each that stands still."""
        if not select.select([self._moments], [], [], seconds)[0]:
            return []
        return [line.split(" ", 1) for line in os.read(self._moments, 1 << 16).decode().splitlines()]

    def let_go(self, pid):
        self._gates.append(gate := os.open(self.folder / f"go.{pid}", os.O_RDWR))
        os.write(gate, b"\n")

    def prompt(self, pid):
        return (self.folder / f"prompt.{pid}").read_text()

    def give_turn(self, pid, commands):
        write(self.folder, {f"turn.{pid}": commands})

    def files_being_committed(self):
        return file.read_text().split() if (file := self.folder / "committing").exists() else []

    def judged(self):
        """The checksum that each of the loop's runs of the check has noted."""
        return (self.folder / "judged").read_text().splitlines()

    def stop_refusing(self):
        """Tells whether the hook was refusing."""
        if was_refusing := (self.folder / "refusal").exists():
            (self.folder / "refusal").unlink()
        return was_refusing

    def close(self):
        for descriptor in (self._moments, *self._gates):
            os.close(descriptor)
