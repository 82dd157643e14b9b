"""Carries out the model's calls on the workspace."""

import difflib
import json
import os
import re
import shlex
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from loopctl.agent import allowlist, calls, files
from loopctl.agent.edit_checks import LoopServers, OwnServers
from loopctl.agent.files import ToolError
from loopctl.agent.output import Output
from loopctl.agent.permission import Permission, Refused
from loopctl.agent.web import search_web
from loopctl.checks.suite.detect import detect_test_command
from loopctl.guard.calls import Delete, Read, Run, Write
from loopctl.model.durations import format_duration
from loopctl.model.scope import Scope
from loopctl.settings.loading import Settings
from loopctl.toolkit.interpreter import project_python
from loopctl.tools import index
from loopctl.workspace import processes
from loopctl.workspace.ignores import Ignores
from loopctl.workspace.keys import WITHHELD, without_keys
from loopctl.workspace.text import as_text, decode_document, read_text

_NOT_DONE = "Dry run: this would be done, and nothing was changed. Go on as if it had been."


@dataclass
class Tools:
    scope: Scope
    settings: Settings
    permission: Permission
    output: Output
    verifier: OwnServers | LoopServers
    is_dry: bool
    is_in_loop: bool
    is_read_only: bool = False

    @cached_property
    def root(self) -> Path:
        return Path(self.scope.root, self.scope.folder)

    def use(self, call: calls.Call) -> str:
        """Carry out the call, and return what the model is told. Raises ToolError or OSError."""
        if any("\0" in value for name, value in call if name in ("path", "cwd", "cmd", "pattern")):
            raise ToolError("That has a NUL character in it.")
        if self.is_read_only and not isinstance(call, calls.READING):
            raise Refused("You may only read and search the workspace.")
        match call:
            case calls.ReadFile():
                return files.read_part(self._readable(call.path), call.start_line)
            case calls.ListDir():
                return files.list_folder(self._readable(call.path))
            case calls.SearchCodebase():
                return files.search(self.root, call.pattern, self._readable(call.path))
            case calls.SearchWeb():
                return search_web(call.query)
            case calls.WriteFile():
                return self._write(call.path, call.content, None)
            case calls.EditFile():
                return self._write(call.path, call.new_string, call.old_string)
            case calls.DeleteFile():
                return self._delete(call.path)
            case calls.RunCommand():
                return self._run(call.cmd, call.cwd, may_ask=True)
            case calls.RunTest():
                return self._run_usual(call.cmd or self._test_command, "test")
            case calls.RunBuild():
                return self._run_usual(call.cmd or self._build_command, "build")
            case _:
                raise AssertionError(call)

    def _readable(self, path: str) -> Path:
        self.permission.guard(Read(str(place := self.root / os.path.expanduser(path))))
        return place

    def _write(self, path: str, new: str, old: str | None) -> str:
        place = self._readable(path)
        self.permission.guard(Write(str(place), new))
        self._refuse_gits_own(real := Path(os.path.realpath(place)))
        if new != without_keys(new):
            raise Refused("The text holds an API key. Read it from the environment instead.")
        if WITHHELD in new:
            raise Refused(f"{WITHHELD} stands for a key that you were not shown. Edit around that line.")
        before = files.read_bytes(place) if old is not None or place.exists() else None
        after = new.encode() if old is None or before is None else files.edited(before, old, new)
        diff = partial(_diff, path, before or b"", after)
        if self.is_dry:
            self.output("tool", diff())
            return _NOT_DONE
        if _changes_settings(real, before or b"", after):
            self.permission.confirm(f"Change loopctl's settings in {path}?", diff)
        elif old is None and before not in (None, after) and not self.is_in_loop:
            self.permission.confirm(f"Overwrite {path}{self._caveat(real)}?", diff)
        self._prepare("write", real)
        files.write(place, after)
        return f"{'Created' if before is None else 'Changed'} {path}."

    def _delete(self, path: str) -> str:
        place = self._readable(os.path.dirname(path) or ".") / os.path.basename(path)
        label = self.permission.guard(Delete(str(place)))
        self._refuse_gits_own(real := Path(os.path.realpath(place.parent), place.name))
        if place.is_dir() and not place.is_symlink():
            raise ToolError("That is a folder. Delete its files one by one.")
        if not place.is_file() and not place.is_symlink():
            raise ToolError("There is no such file.")
        if self.is_dry:
            return _NOT_DONE
        if not self.is_in_loop:
            self.permission.confirm(
                f"Delete {path}{self._caveat(real)}?",
                lambda: _diff(path, b"" if place.is_symlink() else place.read_bytes(), b""),
            )
        self._prepare("delete", real, label)
        place.unlink()
        return f"Deleted {path}."

    def _run(self, line: str, cwd: str, *, may_ask: bool) -> str:
        folder = self._readable(cwd)
        label = self.permission.guard(Run(line, str(folder)))
        beyond = dict(allowlist.outside(line, folder, self.root))
        if printed := next((path for path, is_printed in beyond.items() if is_printed), None):
            raise Refused(f"{printed} is outside the workspace. Use only what is in {self.root}.")
        listed = [*self.settings.allow_command, *filter(None, [self._test_command, self._build_command])]
        is_unusual = bool(beyond) and line not in listed and "*" not in listed
        if (unlisted := allowlist.unlisted(line, listed) or [line] * is_unusual) and not may_ask:
            raise Refused(f"`{unlisted[0]:.200}` is no listed test or build command. Use run_command for it.")
        if self.is_dry:
            return _NOT_DONE
        if unlisted:
            head = " ".join(unlisted[0].split()[:2])
            flag, value = (
                ("--allow-tool", f"Bash({head}:*)") if self.is_in_loop else ("--allow-command", head)
            )
            details = f"In {os.path.realpath(folder)}:\n{line}"
            self.permission.confirm(f"Run `{line}`?", lambda: details, f"{flag} {shlex.quote(value)}")
        self._prepare("command" if unlisted else "", None, label)
        variables = map("=".join, allowlist.environment(self.settings.allow_env).items())
        timeout = self.settings.command_timeout
        with self.output.waiting(line[:80]):
            ran = processes.run(["env", "-i", *variables, "/bin/sh", "-c", line], folder, timeout)
        ending = f"Exit code {ran.code}."
        if ran.code is None:
            ending = f"It was ended after {format_duration(timeout)}."
        return f"{ending}\n{files.bounded(without_keys(ran.output))}".strip()

    def _run_usual(self, line: str | None, what: str) -> str:
        if not line:
            raise ToolError(f"No {what} command was found for this project. Give cmd.")
        return self._run(line, ".", may_ask=False)

    def _refuse_gits_own(self, file: Path) -> None:
        """Refuse a file in .git, whose settings and hooks name programs that even `git status` runs."""
        if ".git" in (part.lower() for part in file.relative_to(self.root).parts):
            raise Refused("That is one of git's own files. Use a git command.")

    def _caveat(self, file: Path) -> str:
        is_ignored = Ignores(self.scope.ignore).covers(file.relative_to(self.scope.root).as_posix())
        return " (git ignores it, so NO checkpoint can bring it back)" * is_ignored

    def _prepare(self, action: str, file: Path | None, required: str = "") -> None:
        if required or (action and self.settings.checkpoints.auto):
            self.permission.checkpoint(required or action)
        with self.output.waiting("Checking"):
            self.verifier.before(file)

    @property
    def _test_command(self) -> str | None:
        """Find the test command anew each time, since the agent may have just written the first test."""
        root = Path(self.scope.root)
        return self.settings.test_command or detect_test_command(root, self.root, project_python(self.scope))

    @property
    def _build_command(self) -> str | None:
        try:
            has_script = "build" in json.loads(read_text(self.root / "package.json"))["scripts"]
        except (OSError, ValueError, KeyError, TypeError):
            has_script = False
        # The compiled languages come last in the index, and their builds are preferred.
        builds = [tool.build for tool in reversed(index.by_program().values()) if tool.build]
        usual = [*builds, ("Makefile", "make build")]
        found = (command for name, command in usual if (self.root / name).is_file())
        return self.settings.build_command or ("npm run build" if has_script else next(found, None))


def _diff(path: str, before: bytes, after: bytes) -> str:
    lines = difflib.unified_diff(
        decode_document(before).splitlines(), decode_document(after).splitlines(), path, path, lineterm=""
    )
    return files.bounded("\n".join(lines)) or "No text changes."


def _changes_settings(file: Path, before: bytes, after: bytes) -> bool:
    """Tell whether loopctl's settings change, which decide what the next session may run."""
    old, new = (re.findall(r"(?ms)^\[tool\.loopctl.*?(?=^\[|\Z)", as_text(data)) for data in (before, after))
    return file.name in (".loopctl.toml", ".lsp.json") or (file.name == "pyproject.toml" and old != new)
