"""TypeScript's servers: tsserver up to version 6, and the compiler's own language server from 7."""

import contextlib
import itertools
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured
from loopctl.printing import shorten
from loopctl.toolkit.checker import CheckerError, finding_at, measured, node, relative, tidy
from loopctl.toolkit.connection import Connection
from loopctl.toolkit.lsp import LanguageClient
from loopctl.tools.typescript import tsc
from loopctl.tools.typescript.tsc import SEVERITIES, SOURCE, Build, Compiler
from loopctl.workspace.text import read_text
from loopctl.workspace.tree import Changes

# The server does not say which errors come from the parser. These ranges hold them, among others.
_SYNTAX_CODES = (range(1000, 1200), range(1380, 1383), range(1434, 1444), range(17000, 17100))
_DECLARATION_RULE = re.compile(r"TS(40\d\d|90\d\d|2527|2742|2883|4118|5088|7056)")
_LEFT_TO_PLUGIN = 7
_DECLARATIONS = re.compile(r"\.d\.[cm]?ts$")


class TsServer:
    extra_suffixes: tuple[str, ...] = ()
    """Of the files that a plugin reads for it."""

    def __init__(
        self, compiler: Compiler, build: Build, root: Path, timeout: float, options: Sequence[str] = ()
    ) -> None:
        self._listings = _Listings(compiler, build, root, timeout)
        self._compiler, self._build, self._root = compiler, build, root
        self._numbers = itertools.count(1)
        self._owners: dict[str, list[Path]] | None = None
        options = ["--disableAutomaticTypingAcquisition", "--suppressDiagnosticEvents", *options]
        self._connection = Connection("TypeScript", [node(), str(compiler.tsserver), *options], root, timeout)
        try:
            self._request("configure", preferences={"includePackageJsonAutoImports": "off"})
            if kinds := [
                {"extension": end[1:], "scriptKind": _LEFT_TO_PLUGIN} for end in self.extra_suffixes
            ]:
                self._request("configure", extraFileExtensions=kinds)
            # This keeps the projects loaded with no file open, and an open file would hide the disk.
            configs = [{"fileName": str(p)} for p in build.projects if p.name == "tsconfig.json"]
            self._request("openExternalProject", projectFileName="loopctl", rootFiles=configs, options={})
            # Settings with another name load only through a file of theirs, which `reload` keeps current.
            named = (p for p in build.projects if p.name != "tsconfig.json")
            self._opened = {path for project in named for path in self._listings.sources(project)[-1:]}
            self._request("updateOpen", openFiles=[{"file": str(root / path)} for path in self._opened])
        except CheckerError:
            self.close()
            raise

    def sync(self, changes: Changes) -> None:
        if self._opened & changes.deleted:
            raise self._connection.fault("has lost the file that kept a project loaded")
        # It watches the disk too, but with no promise to have noticed before our next question.
        self._listings.expire()
        self._owners = None
        if changes.created or changes.deleted:
            self._request("reloadProjects", awaited=False)
        for path in changes.modified | changes.created:
            self._request("reload", file=str(self._root / path))

    def files(self) -> Sequence[str]:
        return sorted(self._projects_by_file())

    def diagnose(self, path: str) -> Measured:
        syntax: list[Finding] = []
        types: list[Finding] = []
        for project in self._projects_by_file().get(path, ()):
            syntax += self._findings("syntacticDiagnosticsSync", path, project)
            types += self._findings("semanticDiagnosticsSync", path, project)
        return measured(self._compiler.source, dict.fromkeys(syntax or types), [path] if syntax else [])

    def matches_command(self, found: Sequence[Finding]) -> bool:
        if _mixes_stages(found):
            return False
        known = self._projects_by_file()
        return self._listings.are_clean() and all(
            project in known.get(path, ())
            for project in self._build.projects
            for path in self._listings.sources(project)
        )

    def close(self) -> None:
        self._connection.close()

    def _projects_by_file(self) -> dict[str, list[Path]]:
        if self._owners is None:
            owners: dict[str, list[Path]] = {}
            for project in self._build.projects:
                name = str(project)
                info = self._request("projectInfo", file=name, projectFileName=name, needFileNameList=True)
                # For a project that it has not loaded, it answers about some other one.
                if info and info["configFileName"] == name:
                    for path in _measurable([relative(file, self._root) for file in info["fileNames"]]):
                        owners.setdefault(path, []).append(project)
            self._owners = owners
        return self._owners

    def _findings(self, command: str, path: str, project: Path) -> list[Finding]:
        findings: list[Finding] = []
        for item in self._request(command, file=str(self._root / path), projectFileName=str(project)):
            if kind := SEVERITIES.get(item["category"]):
                place = (path, item["start"]["line"], item["start"]["offset"])
                rule, message = f"TS{item['code']}", tidy(item["text"], self._root)
                findings.append(finding_at(place, kind, self._compiler.source, rule, message))
        return list(filter(self._compiler.can_judge, findings))

    def _request(self, command: str, *, awaited: bool = True, **arguments: object) -> Any:
        number, deadline = next(self._numbers), self._connection.deadline()
        request = {"seq": number, "type": "request", "command": command, "arguments": arguments}
        self._connection.send(json.dumps(request).encode() + b"\n")
        while awaited:
            reply = self._connection.receive(deadline)
            if reply.get("request_seq") == number:
                if not reply.get("success") and command != "projectInfo":
                    cause = shorten(str(reply.get("message")).partition("\n")[0], 200)
                    raise self._connection.fault(f"refused {command} ({cause})")
                return reply.get("body")
        return None


class NativeServer:
    def __init__(self, compiler: Compiler, build: Build, root: Path, timeout: float) -> None:
        self._listings = _Listings(compiler, build, root, timeout)
        self._compiler, self._build, self._root = compiler, build, root
        self._files: list[str] | None = None
        self._owners: dict[str, list[Path]] = {}
        self._has_strays = False
        self._connection = Connection("TypeScript", [*compiler.command, "--lsp", "--stdio"], root, timeout)
        # By default it turns "declared but never used" errors into warnings.
        preferences = {"reportStyleChecksAsWarnings": False, "disableAutomaticTypeAcquisition": True}
        settings = {"typescript": preferences, "js/ts": preferences}
        self._client = LanguageClient(self._connection, root, settings)
        try:
            self._client.initialize(root)
        except CheckerError:
            self.close()
            raise

    def sync(self, changes: Changes) -> None:
        self._listings.expire()
        if changes.created or changes.deleted:
            self._files = None
        self._client.announce(changes)

    def files(self) -> Sequence[str]:
        """List the files as the compiler does, since the server answers for any file."""
        if self._files is None:
            listings = self._listings.current().values()
            listed = {path for listing in listings for path in _measurable(listing.files)}
            # It picks a file's settings by itself, from the nearest tsconfig.json.
            known = {file for file, _ in self._build.settings}
            strays = {path for path in listed if self._nearest_config(path) not in known}
            self._owners = {}
            for project in self._build.projects:
                for path in self._listings.sources(project):
                    self._owners.setdefault(path, []).append(project)
            self._has_strays = bool(strays) or any(len(owners) > 1 for owners in self._owners.values())
            self._files = sorted(listed - strays)
        return self._files

    def diagnose(self, path: str) -> Measured:
        findings = self._pull(path)
        if findings is None:
            # Opening the file loads its own project, which then stays for a while.
            language = "javascript" if "js" in Path(path).suffix else "typescript"
            language += "react" if path.endswith("x") else ""
            file = self._root / path
            with contextlib.suppress(OSError), self._client.opened(path, language, read_text(file)):
                findings = self._pull(path)
        if findings is None:
            raise self._connection.fault(f"does not know {path}")
        codes = [int(f.rule[2:]) for f in findings if f.rule[2:].isdigit()]
        blind = (path,) if any(code in codes_of for code in codes for codes_of in _SYNTAX_CODES) else ()
        return measured(
            SOURCE, (f for f in findings if f.kind != "note" and self._compiler.can_judge(f)), blind
        )

    def matches_command(self, found: Sequence[Finding]) -> bool:
        if _mixes_stages(found):
            return False
        # An edit can import a file that the settings do not list.
        self._files = None
        self.files()
        return self._listings.are_clean() and not self._has_strays

    def close(self) -> None:
        self._connection.close()

    def _pull(self, path: str) -> list[Finding] | None:
        """Ask for a file's findings. A project that only references it would call it clean: that is None."""
        findings = self._client.pull(path, SOURCE, lambda code: f"TS{code}")
        if path in self._owners and len(self._build.projects) > 1:
            answering: dict[str, str] = self._client.ask_about(path, "custom/projectInfo") or {}
            if Path(answering.get("configFilePath", "")) not in self._owners[path]:
                return None
        return findings

    def _nearest_config(self, path: str) -> Path | None:
        configs = (place / "tsconfig.json" for place in (self._root / path).parents)
        return next(filter(Path.is_file, configs), None)


class _Listings:
    """Each project's files and early faults. After those tsc reports nothing else, while servers go on."""

    def __init__(self, compiler: Compiler, build: Build, root: Path, timeout: float) -> None:
        self._list = lambda: {p: tsc.list_files(compiler, p, root, timeout) for p in build.projects}
        self._known: dict[Path, tsc.Output] | None = None

    def expire(self) -> None:
        self._known = None

    def current(self) -> dict[Path, tsc.Output]:
        if self._known is None:
            self._known = self._list()
        return self._known

    def sources(self, project: Path) -> list[str]:
        """Return its own code, as opposed to declarations and data."""
        return [path for path in _measurable(self.current()[project].files) if not _DECLARATIONS.search(path)]

    def are_clean(self) -> bool:
        return not any(listing.findings for listing in self.current().values())


def _measurable(paths: Sequence[str]) -> list[str]:
    inside = (path for path in paths if not path.startswith("../") and "node_modules/" not in path)
    return [path for path in inside if not path.endswith(".json")]


def _mixes_stages(found: Sequence[Finding]) -> bool:
    """Tell whether declaration errors stand beside others. tsc gives them only once the types are right."""
    return len({bool(_DECLARATION_RULE.fullmatch(finding.rule)) for finding in found}) > 1
