"""Runs `bd`, the command of the beads tracker, and reads its replies."""

import functools
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.printing import shorten
from loopctl.tasks.fields import words
from loopctl.workspace.git import try_git
from loopctl.workspace.json_values import Table, items, table
from loopctl.workspace.processes import run

DEADLINE_SECONDS = 60
_KEPT_BYTES = 1 << 28
_ANSWERS = {"id", "issues", "error"}


@dataclass(frozen=True)
class Bd:
    folder: Path
    store: Path | None

    @property
    def actor(self) -> str:
        """The name under which `bd` claims issues."""
        return os.environ.get("BEADS_ACTOR") or _usual_actor(self)

    def query(self, *arguments: str) -> list[Table]:
        reply = self.call(*arguments)
        if fields := table(reply):
            reply = fields.get("issues", fields)
        issues = [table(issue) for issue in items(reply)]
        if not all(issue.get("id") for issue in issues):
            raise LoopctlError(
                f"`bd {arguments[0]} --json` gave something other than issues: {shorten(words(reply), 200)}. "
                "Check that `bd` is the beads tracker, and up to date."
            )
        return issues

    def call(self, *arguments: str) -> object:
        """Run `bd`, and return the reply without its envelope, or its text if it holds no JSON."""
        command = ["bd", *(words(argument).replace("\0", " ") for argument in arguments), "--json"]
        name = f"`bd {arguments[0]}`"
        env = {"BEADS_DIR": str(self.store)} if self.store else {}
        try:
            ended = run(command, self.folder, DEADLINE_SECONDS, env=env, keep=_KEPT_BYTES, errors_apart=True)
        except OSError as error:
            if isinstance(error, FileNotFoundError) and self.folder.is_dir():
                raise LoopctlError("bd was not found. Install beads and put it on PATH.") from None
            raise LoopctlError(f"{name} could not start: {error}. Check that it runs by hand.") from None
        if ended.code is None:
            raise LoopctlError(f"{name} gave no answer in {DEADLINE_SECONDS} seconds. Run `bd doctor`.")
        reply = _reply(ended.output)
        fault = _error(reply)
        if ended.code or fault:
            said = fault or _error(_reply(ended.errors)) or f"{ended.errors} {ended.output}".strip()
            said = " ".join(said[max(0, said.find("Error:")) :].split()) or f"exit code {ended.code}"
            raise LoopctlError(
                f"{name} failed: {shorten(said, 500).rstrip('.')}. Run it by hand to see more."
            )
        return reply


@functools.cache
def _usual_actor(bd: Bd) -> str:
    return (
        words(table(bd.call("config", "get", "actor")).get("value"))
        or os.fsdecode(try_git(bd.folder, "config", "user.name").stdout).strip()
        or os.environ.get("USER")
        or "unknown"
    )


def _reply(output: str) -> object:
    """Find the JSON among warnings, which may come before and after, begin with a bracket, or be JSON."""
    found: list[object] = []
    position = 0
    for start in re.finditer(r"^(?:[\[{]|null$)", output, re.M):
        if start.start() < position:
            continue
        try:
            value, position = json.JSONDecoder().raw_decode(output, start.start())
        except ValueError:
            continue
        if output[position : position + 1] in ("", "\r", "\n"):
            fields = table(value)
            found.append(fields["data"] if "data" in fields and not fields.get("error") else value)
    answers: list[object] = [v for v in found if table(v).keys() & _ANSWERS or not isinstance(v, dict)]
    return (answers or found or [output])[-1]


def _error(reply: object) -> str:
    error: object = table(reply).get("error")
    return words(table(error).get("message", error))
