"""The ast-grep check: chooses the rules for each file, and remembers the results of unchanged files."""

import codecs
import hashlib
import os
import stat
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from loopctl.checks.check import Context
from loopctl.checks.choosing import RULES
from loopctl.checks.rules.built_in import built_in_rules
from loopctl.checks.rules.command import run_command
from loopctl.checks.rules.project import Project, ProjectFiles, load_project, read_project_files
from loopctl.checks.rules.rule import CannotScan, Rule
from loopctl.checks.rules.source import Plan, Scanned, scan_source
from loopctl.checks.rules.walk import skipper
from loopctl.model.findings import KINDS, Finding, Kind
from loopctl.model.outcomes import Measured, Outcome, Unavailable
from loopctl.source.languages import EMBEDDED_IN_HTML, language_of
from loopctl.workspace.text import decode

MAX_BYTES = 10_000_000
# The command passes over a file that is above both of these.
_COMMAND_MAX_BYTES = 3_000_000
_COMMAND_MAX_LINES = 200_000


class RuleScanner:
    def __init__(self, root: Path, folder: Path) -> None:
        """`folder` is where the loop was started: `root`, or a folder below it."""
        self._root = root
        self._folder = folder
        self._files = ProjectFiles()
        self._project = Project()
        self._results: dict[str, tuple[bytes, Plan, Scanned]] = {}

    def run(self, at: Context) -> Outcome:
        return self.scan(at.paths)

    def scan(self, paths: Sequence[str], *, only: Collection[str] | None = None) -> Outcome:
        """Scan the files in scope, or just those of them in `only`."""
        kinds: tuple[Kind, ...] = ("error", "warning", "security")
        try:
            self._refresh_project()
            kinds = self._kinds(paths)
            in_scope = set(paths)
            if only is None or len(self._results) > len(in_scope):
                self._results = {path: kept for path, kept in self._results.items() if path in in_scope}
            return self._measure(sorted(in_scope if only is None else in_scope.intersection(only)), kinds)
        except CannotScan as error:
            return Unavailable(source=RULES, kinds=kinds, reason=str(error))

    def _refresh_project(self) -> None:
        files = read_project_files(self._root, self._folder)
        if files != self._files:
            self._project, self._files = load_project(files), files

    def _kinds(self, paths: Sequence[str]) -> tuple[Kind, ...]:
        rules = self._project.rules
        kinds = {rule.kind for rule in rules} - {"security"}
        guarded = {rule.language for rule in rules if rule.kind == "security"}
        if guarded & EMBEDDED_IN_HTML:
            guarded.add("html")
        languages = filter(None, map(self._language, paths))
        # Only the command knows which files hold a custom or injected language.
        is_unknown = guarded and self._project.needs_command
        if is_unknown or any(language in guarded or self._built_in(language) for language in languages):
            kinds.add("security")
        return tuple(kind for kind in KINDS if kind in kinds)

    def _measure(self, paths: list[str], kinds: tuple[Kind, ...]) -> Measured:
        project = self._project
        is_skipped = skipper(self._root, (".ignore",), os.path.relpath(self._folder, self._root))
        walked = {p for p in paths if project.ids and p.startswith(project.prefix) and not is_skipped(p)}
        findings: list[Finding] = []
        blind: list[str] = []
        if project.needs_command:
            findings += run_command(self._root, project, sorted(walked))
            walked.clear()
        for path in paths:
            if plan := self._plan(path, is_walked=path in walked):
                scanned = self._scan_file(path, plan)
                findings += scanned.findings
                blind += [path] if scanned.is_blind else []
        findings.sort(key=lambda finding: (finding.path, finding.line, finding.column, finding.rule))
        return Measured(source=RULES, kinds=kinds, findings=tuple(findings), blind=tuple(blind))

    def _language(self, path: str) -> str | None:
        project = self._project
        return language_of(path, project.language_globs if path.startswith(project.prefix) else ())

    def _built_in(self, language: str) -> tuple[Rule, ...]:
        return tuple(rule for rule in built_in_rules(language) if rule.id not in self._project.ids)

    def _plan(self, path: str, *, is_walked: bool) -> Plan | None:
        if (language := self._language(path)) is None:
            return None
        own = None
        if is_walked and language in self._project.languages:
            rules = (rule for rule in self._project.rules if language in (rule.language, "html"))
            own = tuple(rule for rule in rules if rule.covers(path.removeprefix(self._project.prefix)))
        plan = Plan(language, self._built_in(language), own)
        return plan if plan.built_in or own is not None else None

    def _scan_file(self, path: str, plan: Plan) -> Scanned:
        # Reading and hashing costs a small part of a parse, and unlike a time stamp it cannot mislead.
        kept = self._results.pop(path, None)
        data = _read(self._root, path)
        if data is None:
            return Scanned()
        digest = hashlib.sha256(data).digest()
        scanned = kept[2] if kept and kept[:2] == (digest, plan) else _scan_data(path, data, plan)
        self._results[path] = (digest, plan, scanned)
        return scanned


def _read(root: Path, path: str) -> bytes | None:
    """Read a plain file, or return None if there is none. Like the command, this follows no link."""
    try:
        status = os.lstat(root / path)
        if not stat.S_ISREG(status.st_mode):
            return None
        with open(root / path, "rb") as file:
            return file.read(MAX_BYTES + 1 if status.st_size > MAX_BYTES else -1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        cause = f"cannot be read: {error.strerror}"
        raise CannotScan(path, cause, "Make it readable, or leave it out with --exclude") from None


def _scan_data(path: str, data: bytes, plan: Plan) -> Scanned:
    if plan.own is not None and len(data) > _COMMAND_MAX_BYTES and data.count(b"\n") > _COMMAND_MAX_LINES:
        scanned = _scan_data(path, data, replace(plan, own=None)) if plan.built_in else Scanned()
        return replace(scanned, is_blind=scanned.is_blind or bool(plan.own))
    if len(data) > MAX_BYTES:
        if not plan.built_in and not plan.own:
            return Scanned()
        cause = f"too large to scan, at over {MAX_BYTES // 1_000_000} MB"
        raise CannotScan(path, cause, "Leave it out with --exclude")
    # The command counts a byte order mark as a column.
    mark = "\ufeff" if data.startswith(codecs.BOM_UTF8) else ""
    return scan_source(path, mark + decode(data), plan)
