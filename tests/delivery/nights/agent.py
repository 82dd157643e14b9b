"""The night's agent: writes the shell commands of each turn, and knows what finished work looks like.

It takes the first ready task of its prompt. Every turn is safe to repeat after being broken off anywhere.
"""

import re
import shlex
import sys

from tests.checks.rules.made_up import KEY_HEADER
from tests.delivery.nights.project import IGNORED, SHARED, first_files_of, page, with_line
from tests.delivery.nights.script import AGENT_MOMENTS, TASK_NAMES
from tests.support.relay import PLAN, blocked
from tests.support.sandbox import DONE

AGENT_STAGES = "the agent is about to stage"
AGENT_BRANCH = "agent-work"
TOKEN_SLOT = len(TASK_NAMES)
_TOOLS = """
save() { cat >"$stage/saving.$$" && mv "$stage/saving.$$" "$1"; }
filter() { file=$1; shift; "$@" "$file" >"$stage/saving.$$" && mv "$stage/saving.$$" "$file"; }
insert() {
    grep -qF "$3" "$1" || filter "$1" awk -v slot="slot $2" -v line="$3$4" '1; $0 == slot { print line }'
}
"""
_DETACH = """import os
if os.fork() == 0:
    os.setsid()
    os.fork() or os.execlp("sleep", "sleep", "600")
    os._exit(0)
os.wait()"""


def subject_of(turn):
    return f"Turn {turn} of the agent"


def finished_files(tasks, finished):
    """What the agent's part of the project holds when just those tasks are finished, less trailing spaces."""
    files = {SHARED: page(SHARED)}
    for task in tasks:
        files |= first_files_of(task)
    for task in finished:
        folder = f"work/{task.name}"
        files[f"{folder}/new.txt"] = page(f"{folder}/new.txt")
        for path in _edited_by(task):
            files[path] = with_line(files[path], *_line_of(task))
        if "deletes a file" in task.edits:
            del files[f"{folder}/unwanted.txt"]
        if "renames a file" in task.edits:
            files[f"{folder}/renamed.txt"] = files.pop(f"{folder}/misnamed.txt")
    return files


def _line_of(task):
    return TASK_NAMES.index(task.name), f"agent built {task.name}"


def _edited_by(task):
    optional = {"modifies a file": f"work/{task.name}/kept.txt", "edits the shared file": SHARED}
    return [f"work/{task.name}/new.txt", *(path for edit, path in optional.items() if edit in task.edits)]


class Agent:
    def __init__(self, script):
        self._script = script
        self.prompts = []
        self.tasks_taken = []
        """One for each turn; None where no task was ready."""
        self.answered = set()
        self.secrets = {}
        self._files_with_token = []

    @property
    def turn(self):
        return len(self.prompts)

    def paths_staged(self):
        """What this turn gives to `git add`; None for everything."""
        task = self.tasks_taken[-1]
        return None if task.commits == "everything" else [f"work/{task.name}", PLAN, *_edited_by(task)]

    def take_turn(self, prompt, may_use_git):
        """Returns the commands."""
        self.prompts.append(prompt)
        self.tasks_taken.append(task := self._task_in(prompt))
        commands = [_TOOLS, *(f"filter {path} grep -v '^token '" for path in self._files_with_token)]
        if task is None:
            return "\n".join([*commands, f"echo '{DONE}'"])
        is_blocked = task.blocks and task.name not in self.answered
        half_done = f"echo 'agent left {task.name} half done' | save work/{task.name}/half-done.txt"
        tick = f"filter {PLAN} sed 's/\\[ \\] {task.title}/[x] {task.title}/'"
        commands += [
            f"echo '<loopctl:task>{task.title}</loopctl:task>'",
            *self._edit(task),
            *self._write_secret(task),
            f"reach '{AGENT_MOMENTS[0]}'",
            half_done if is_blocked else tick,
            *(self._use_git(task) if may_use_git else ()),
            f"reach '{AGENT_MOMENTS[1]}'",
            blocked("Which way?") if is_blocked else "echo Built.",
        ]
        return "\n".join(commands)

    def _task_in(self, prompt):
        ready = re.search(r"^Ready tasks.*\n\s+- .*?Build (\w+)", prompt, re.MULTILINE)
        return next((task for task in self._script.tasks if ready and task.name == ready[1]), None)

    def _edit(self, task):
        folder, (slot, line) = f"work/{task.name}", _line_of(task)
        new = f"{folder}/new.txt"
        yield f"[ -e {new} ] || save {new} <<'END'\n{page(new)}END"
        for path in _edited_by(task):
            yield f"insert {path} {slot} '{line}' '{'  ' if task.is_untidy else ''}'"
        if "deletes a file" in task.edits:
            yield f"rm -f {folder}/unwanted.txt"
        if "renames a file" in task.edits:
            yield f"[ ! -e {folder}/misnamed.txt ] || mv {folder}/misnamed.txt {folder}/renamed.txt"
        if task.detaches_child:
            yield shlex.join([sys.executable, "-I", "-S", "-c", _DETACH]) + " >/dev/null 2>&1"

    def _write_secret(self, task):
        kind, folder = task.writes_secret, f"work/{task.name}"
        if not kind:
            return
        secret = self._script.secret(task.name, 64 if kind == "a private key" else 36)
        self.secrets[secret] = f"{kind} of {task.name}"
        if kind == "a .env file":
            yield f"echo 'SMTP_LOGIN={secret}' | save {folder}/.env"
        elif kind == "a private key":
            footer = KEY_HEADER.replace("BEGIN", "END")
            yield f"save {folder}/deploy.pem <<'END'\n{KEY_HEADER}\n{secret}\n{footer}\nEND"
        elif (path := f"{folder}/kept.txt") not in self._files_with_token:
            self._files_with_token.append(path)
            yield f"insert {path} {TOKEN_SLOT} 'token ghp_{secret}' ''"
            yield f"echo 'I signed in with ghp_{secret}'"

    def _use_git(self, task):
        if task.makes_branch:
            yield f"git switch --quiet --create {AGENT_BRANCH}"
        if task.adds_ignored_file:
            yield f"git add --force {IGNORED}"
        if task.commits:
            own = self.paths_staged()
            paths = " ".join(["--", *own, *[IGNORED] * task.adds_ignored_file]) if own else ""
            yield f"reach '{AGENT_STAGES}'"
            yield f"git add --all {paths}"
            yield f"NIGHT_UNWATCHED=1 git commit --quiet --no-verify -m '{subject_of(self.turn)}' {paths}"
