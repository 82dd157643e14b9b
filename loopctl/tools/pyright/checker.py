"""Python: the bundled pyright, with the project's interpreter and settings."""

import ast
import json
import os
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from loopctl.model.findings import Finding, Kind
from loopctl.model.outcomes import Measured
from loopctl.model.scope import Scope
from loopctl.source.languages import PYTHON
from loopctl.toolkit import checker
from loopctl.toolkit.checker import Checker, CheckerError, Server, relative
from loopctl.toolkit.connection import Connection, Message
from loopctl.toolkit.file_owners import share_out
from loopctl.toolkit.folders import is_within, one_per_folder, owner
from loopctl.toolkit.interpreter import import_folders, own_settings, project_python, python_packages
from loopctl.toolkit.lsp import LanguageClient
from loopctl.toolkit.tool import CheckerSpec
from loopctl.tools.index import chosen_in
from loopctl.tools.pyright.config import UNDEFINED
from loopctl.tools.pyright.reports import KeptReports
from loopctl.tools.pyright.settings import PyrightSettings, based_settings_file, read_settings
from loopctl.workspace.text import read_text
from loopctl.workspace.tree import Changes, Tree

SOURCE = "pyright"
_CONFIG = "pyrightconfig.json"
_SEVERITIES: dict[str, Kind] = {"error": "error", "warning": "warning", "information": "note"}
_NO_RULE = "pyright"
_FILE_COUNT = re.compile(r"Found (\d+) source files?|No source files found")


def find(scope: Scope, paths: Sequence[str]) -> list[Checker]:
    sources = one_per_folder(path for path in paths if path.endswith(PYTHON))
    if SOURCE not in scope.required and not sources:
        return []
    homes = {scope.folder, *python_packages(scope, SOURCE, _CONFIG, sources)}
    used = {home for path in sources if (home := owner(path, homes)) is not None} or {scope.folder}
    return share_out({home: _checker(scope, home) for home in used})


def _checker(scope: Scope, home: str) -> "Pyright":
    root, python = Path(scope.root), project_python(scope, home)
    if not os.access(python, os.X_OK):
        remedy = "Restore it, or name another with --python."
        raise CheckerError(f"the interpreter {python} cannot be run. {remedy}")
    # Left to itself, it would prefer a pyrightconfig.json above to the package's own pyproject.toml.
    named = own_settings(root / home, SOURCE, _CONFIG) if home != scope.folder else None
    settings = read_settings(root / home, named)
    chosen = ("",) if SOURCE in scope.checkers else chosen_in(scope.set_up, SOURCE)
    is_nested = home != scope.folder
    return Pyright(root, root / home, python, scope.shell_python_path, settings, named, is_nested, chosen)


def _set_up(folder: Path) -> str:
    file = own_settings(folder, SOURCE, _CONFIG)
    return file.name if file and not based_settings_file(folder) else ""


@dataclass(frozen=True)
class Pyright:
    root: Path
    folder: Path
    python: str
    python_path: str
    settings: PyrightSettings
    project: Path | None
    is_nested: bool
    chosen: tuple[str, ...] = ("",)
    """The folders that have chosen a type checker. Elsewhere most of its errors are advice."""

    suffixes = (*PYTHON, "py.typed", ".pth")

    @property
    def source(self) -> str:
        return SOURCE

    @property
    def env(self) -> dict[str, str]:
        return {"PYTHONPATH": self.python_path}

    def describe(self) -> str:
        where = f" in {relative(self.folder, self.root)}" * self.is_nested
        return f"{self.source}{where} with {self.python.removeprefix(f'{self.root}/')}"

    def by_hand(self, folder: Path) -> str:
        return ""  # This copy is loopctl's own, which `loopctl check` runs.

    def claims(self, home: str, timeout: float) -> Callable[[str], bool]:
        """Claim all of its folder: what a package's own settings exclude is not for those above."""
        return lambda path: is_within(path, home)

    def overlooks(self, paths: Sequence[str], timeout: float) -> bool:
        sources = [path for path in paths if path.endswith(PYTHON)]
        return bool(sources) and not any(self.settings.checks(self.root / path) for path in sources)

    def dependencies(self, tree: Tree) -> list[Path]:
        folders = import_folders(self.python, self.root, self.folder, tree, self.env)
        named = self.settings.environment
        return [*folders, *(named.glob("lib/python*/site-packages") if named else ())]

    def command(self) -> list[str]:
        return [checker.node(), _script("index.js")]

    def server_command(self) -> list[str]:
        return [checker.node(), _script("langserver.index.js")]

    def run(self, paths: Sequence[str], timeout: float) -> Measured:
        command = [*self.command(), "--outputjson", "--pythonpath", self.python]
        command += ["--project", str(self.project)] if self.project else []
        result = checker.run_command(self.source, command, self.folder, timeout, self.env)
        wanted = set(paths)
        findings: list[Finding] = []
        try:
            if result.code not in (0, 1):
                raise ValueError("no verdict")
            for item in json.loads(result.output[result.output.index("{") :])["generalDiagnostics"]:
                names = (relative(name, self.root) for name in (item["file"], os.path.realpath(item["file"])))
                if path := next((name for name in names if name in wanted), None):
                    findings.append(self._finding(item, path))
        except (ValueError, KeyError) as error:
            raise checker.failure(self.source, result, self.folder) from error
        checked = tuple(p for p in paths if p.endswith(PYTHON) and self.settings.checks(self.root / p))
        return self.verdict(findings).but(checked=checked)

    def serve(self, tree: Tree, timeout: float) -> Server:
        return _PyrightServer(self, tree, timeout)

    def verdict(self, findings: Sequence[Finding]) -> Measured:
        """Note the files that do not parse, and mark the errors that are only advice."""
        # Syntax errors have no rule, but neither do some others. Our own parser may be older than the
        # project's Python, so it only breaks the tie.
        suspects = {f.path for f in findings if f.kind == "error" and f.rule == _NO_RULE}
        unparsed = {path for path in suspects if not _compiles(self.root / path, ast.PyCF_ONLY_AST)}

        @cache
        def cannot_start(path: str) -> bool:
            return path in unparsed or not _compiles(self.root / path)

        def is_advice(found: Finding) -> bool:
            if found.kind != "error" or found.rule in UNDEFINED or owner(found.path, self.chosen) is not None:
                return False
            return not (found.rule == _NO_RULE and cannot_start(found.path))

        return checker.measured(
            self.source, (f.but(advice=True) if is_advice(f) else f for f in findings), unparsed
        )

    def _finding(self, item: Message, path: str) -> Finding:
        start = item.get("range", {}).get("start", {})
        place = (path, start.get("line", 0) + 1, start.get("character", 0) + 1)
        kind, message = _SEVERITIES[item["severity"]], checker.tidy(item["message"], self.root)
        return checker.finding_at(place, kind, self.source, _rule(item.get("rule")), message)


class _PyrightServer:
    def __init__(self, pyright: Pyright, tree: Tree, timeout: float) -> None:
        self._pyright = pyright
        self._tracked = self._checked(tree.files.keys() | tree.ignored)
        self._kept = KeptReports(pyright.root, self._tracked)
        self._unannounced: set[str] = set()
        self._found: int | None = None
        self._complained = False
        command = [*pyright.server_command(), "--stdio"]
        self._connection = Connection(pyright.source, command, pyright.folder, timeout, pyright.env)
        # Outside workspace mode, a pull for a file that is not open answers "no findings".
        analysis = {"diagnosticMode": "workspace", "autoSearchPaths": True}
        settings: dict[str, object] = {"python": {"pythonPath": pyright.python, "analysis": analysis}}
        settings["basedpyright"] = {"analysis": analysis}
        self._client = LanguageClient(self._connection, pyright.root, settings, self._read_log)
        try:
            self._client.initialize(pyright.settings.folder)
            self._client.wait_until(lambda: self._found is not None)
        except CheckerError:
            self.close()
            raise

    def sync(self, changes: Changes) -> None:
        self._tracked = (self._tracked - changes.deleted) | self._checked(changes.created)
        # The server watches only what its settings include, though it also reads what that imports.
        imported = (
            path
            for path in changes.modified - self._tracked
            if not path.endswith(PYTHON) or self._client.pull(path, self._pyright.source, _rule) is not None
        )
        if not (changes.created or changes.deleted or any(imported)):
            self._kept.note_edits(edited := changes.modified & self._tracked)
            # It is told with the next question, unless that is about an excerpt and so tells it as much.
            self._unannounced |= edited
            return
        self._announce()
        self._kept = KeptReports(self._pyright.root, self._tracked)
        if anchor := min((p for p in self._tracked if (self._pyright.root / p).is_file()), default=None):
            # Any new file that it checks makes it list and read all files again, a moment later.
            self._found = None
            self._client.announce(Changes(created=frozenset([anchor])))
            self._client.wait_until(lambda: self._found is not None)

    def files(self) -> Sequence[str]:
        return sorted(self._tracked)

    def diagnose(self, path: str) -> Measured:
        return self._kept.recall(path) or self._pull(path)

    def glance(self, path: str) -> Measured:
        # basedpyright matches its accepted findings by their order in the whole file.
        if not (excerpt := self._kept.excerpts.get(path)) or self._pyright.source != SOURCE:
            return self.diagnose(path)
        self._unannounced.discard(path)
        with self._client.opened(path, "python", excerpt.text):
            # Only a change makes it forget the types that it has worked out from the file.
            self._client.change(path, excerpt.text, 2)
            found = self._findings(path)
        # What is advice depends on whether the file can start, which the edit may have changed.
        found = [f.but(advice=False) if f.advice else f for f in excerpt.findings(found)]
        report = self._pyright.verdict(found)
        self._kept.keep(path, report, is_from_excerpt=True)
        return report

    def work_ahead(self) -> bool:
        if path := self._kept.carried_over():
            self._pull(path)
        return path is not None

    def matches_command(self, found: Sequence[Finding]) -> bool:
        return self._found == len(self._tracked) and not self._complained

    def close(self) -> None:
        self._connection.close()

    def _pull(self, path: str) -> Measured:
        self._kept.keep(path, report := self._pyright.verdict(self._findings(path)))
        return report

    def _announce(self) -> None:
        self._client.announce(Changes(modified=frozenset(self._unannounced)))
        self._unannounced.clear()

    def _findings(self, path: str) -> list[Finding]:
        self._announce()
        if (findings := self._client.pull(path, self._pyright.source, _rule)) is None:
            raise self._connection.fault(f"does not know {path}")
        return findings

    def _checked(self, paths: Iterable[str]) -> set[str]:
        root, settings = self._pyright.root, self._pyright.settings
        return {p for p in paths if p.endswith(PYTHON) and settings.checks(root / p) and (root / p).is_file()}

    def _read_log(self, line: str) -> None:
        if match := _FILE_COUNT.match(line):
            self._found = int(match[1] or 0)
        # It goes on with default settings, where the command stops.
        self._complained |= line.startswith("Config file") and "could not be" in line


def _script(name: str) -> str:
    return str(checker.package_folder("pyright") / "dist" / name)


def _rule(code: object) -> str:
    return str(code or _NO_RULE)


def _compiles(file: Path, flags: int = 0) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(read_text(file), file.name, "exec", flags, dont_inherit=True)
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


CHECKER = CheckerSpec(
    name=SOURCE,
    title="Python",
    suffixes=PYTHON,
    find=find,
    set_up=_set_up,
    gives_advice=True,
    settings=(_CONFIG, "pyproject.toml"),
)
