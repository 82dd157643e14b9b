"""The further programs of a night with jobs. With them, git too can be made to stand still."""

import os
import shlex
import shutil

from tests.delivery.nights.jobs.script import (
    AFTER_GIT,
    BEFORE_GIT,
    BRANCH_LOCKED,
    CHECKING_OUT,
    HEAD_LOCKED,
    RESPONDED,
    SETUP,
)
from tests.delivery.nights.stage import Stage
from tests.support.files import write

LIST = "list.txt"
_COMBINATION = f"""! grep '^[<=>]\\{{7\\}}' {LIST} || exit 1
! cat work/*/port 2>/dev/null | sort | uniq -d | sed 's/^/two tasks have the port /' | grep .
"""
# A job calls git again only when its agent has gone, and that shows that it has had the response.
_GIT = f"""said="$stage/said.${{LOOPCTL_TASK:-}}"
if read -r turn 2>/dev/null <"$said" && [ ! -e "$stage/heard.$turn" ]; then
    : >"$stage/heard.$turn"
    reach '{RESPONDED}'
fi
export NIGHT_GIT="$1"
if read -r left when pattern <"$stage/trap" && [ "$left" -gt 0 ]; then
    case "$*" in $pattern)
        echo "$((left - 1)) $when $pattern" >"$stage/trap"
        [ "$left $when" != "1 before" ] || reach '{BEFORE_GIT}'
        if [ "$left $when" = "1 after" ]; then
            "$git" "$@"
            code=$?
            reach '{AFTER_GIT}'
            exit $code
        fi
    esac
fi
exec "$git" "$@"
"""
# Git runs these two while it holds its locks.
_REFERENCE_TRANSACTION = f"""refs=$(cat)
[ "$1" = prepared ] || exit 0
case "$refs" in
    *refs/heads/*) reach '{BRANCH_LOCKED}' ;;
    *" HEAD") reach "{HEAD_LOCKED}" ;;
esac
"""
_SMUDGE = f"""[ "${{NIGHT_GIT:-}}" != read-tree ] || reach "{CHECKING_OUT}"
exec cat
"""


class JobsStage(Stage):
    def __init__(self, box, script):
        super().__init__(box, script)
        git = f"git={shlex.quote(shutil.which('git'))}\n{_GIT}"
        programs = {
            "combination": _COMBINATION,
            "setup": f"reach '{SETUP}'\n",
            "smudge": _SMUDGE,
            "bin/git": git,
        }
        write(self.folder, {name: self._prelude + text for name, text in programs.items()})
        (self.folder / "bin/git").chmod(0o755)
        self.path = os.pathsep.join([str(self.folder / "bin"), box.env["PATH"]])

    def tracked_files(self):
        return super().tracked_files() | {LIST: "first\n"}

    def install_hooks(self):
        super().install_hooks()
        moments, folder = {stop.moment for stop in self._script.stops}, self._box.root / ".git"
        if moments & {BRANCH_LOCKED, HEAD_LOCKED}:
            write(folder, {"hooks/reference-transaction": self._prelude + _REFERENCE_TRANSACTION})
            (folder / "hooks/reference-transaction").chmod(0o755)
        if CHECKING_OUT in moments:
            write(folder, {"info/attributes": "* filter=night\n"})
            self._box.run("git", "config", "filter.night.smudge", self.command("smudge")).check_returncode()

    def set_trap(self, stop):
        """Makes git stand still at the call that the stop names, if it names one."""
        when = {BEFORE_GIT: "before", AFTER_GIT: "after"}.get(stop and stop.moment)
        write(self.folder, {"trap": f"{stop.count} {when} {stop.command}\n" if when else "0\n"})

    def task_of(self, pid):
        return (self.folder / f"task.{pid}").read_text().strip()

    def note_response(self, pid):
        task = self.task_of(pid)
        write(self.folder, {f"said.{task}": f"{task}.{pid}\n"})

    def forget_responses(self, *, heard_too=False):
        """Forgets those that no job has had yet. A stop may end an agent before its last words."""
        for file in (*self.folder.glob("said.*"), *(self.folder.glob("heard.*") if heard_too else ())):
            file.unlink()

    def responses_heard(self, task):
        return len(list(self.folder.glob(f"heard.{task.title}.*")))
