"""ty and ruff, as choices for Python. Each is the project's own copy, or the one on PATH."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from loopctl.model.findings import Finding, Kind
from loopctl.model.outcomes import Measured
from loopctl.toolkit.checker import KINDS, failure, relative, run_command, tidy
from loopctl.toolkit.connection import Message
from loopctl.toolkit.interpreter import python_packages
from loopctl.toolkit.language import Dialect, Language, Launch, Package

_FILES = {".py": "python", ".pyi": "python"}
_SYNTAX = "invalid-syntax"
_SEVERITIES: dict[str, Kind] = {"info": "note", "minor": "warning", "warning": "warning"}


def _remedy(name: str) -> str:
    return f"Run `pip install {name}` in the project's environment."


def _report(
    name: str,
    arguments: Sequence[str],
    read: Callable[[Message], Finding],
    package: Package,
    paths: Sequence[str],
    timeout: float,
) -> Measured:
    command = [package.program(name, _remedy(name)), "check", *arguments]
    result = run_command(name, command, package.folder, timeout, {"PYTHONPATH": package.python_path})
    try:
        if result.code not in (0, 1):
            raise ValueError("no verdict")
        found = [read(item) for item in json.loads(result.output or "[]" * (not result.code))]
    except (ValueError, KeyError, TypeError) as error:
        raise failure(name, result, package.folder) from error
    wanted = set(paths)
    findings = [
        finding.but(path=path, message=tidy(finding.message, package.root))
        for finding in found
        if (path := relative(package.folder / finding.path, package.root)) in wanted
    ]
    blind = sorted({finding.path for finding in findings if finding.rule == _SYNTAX})
    return Measured(source=name, kinds=KINDS, findings=tuple(findings), blind=tuple(blind))


def _run_ty(package: Package, paths: Sequence[str], timeout: float) -> Measured:
    def read(item: Message) -> Finding:
        start = item["location"].get("positions", {}).get("begin", {})
        return Finding(
            kind=_SEVERITIES.get(item["severity"], "error"),
            source="ty",
            rule=item["check_name"],
            message=item["description"].removeprefix(f"{item['check_name']}: "),
            path=item["location"]["path"],
            line=start.get("line", 0),
            column=start.get("column", 0),
        )

    # The scope says what is ignored, so that a later line in .gitignore hides nothing.
    arguments = ["--output-format=gitlab", "--no-respect-ignore-files", "--python", package.python]
    return _report("ty", arguments, read, package, paths, timeout)


def _run_ruff(package: Package, paths: Sequence[str], timeout: float) -> Measured:
    def read(item: Message) -> Finding:
        return Finding(
            kind=_SEVERITIES.get(item.get("severity", ""), "error"),
            source="ruff",
            rule=item["code"] or _SYNTAX,
            message=item["message"],
            path=item["filename"],
            line=item["location"]["row"],
            column=item["location"]["column"],
        )

    # Its settings may ask for fixes, which would rewrite the files.
    options = ["--no-cache", "--no-fix", "--no-fix-only", "--no-respect-gitignore"]
    result = _report("ruff", [*options, "--output-format=json"], read, package, paths, timeout)
    command = [package.program("ruff", _remedy("ruff")), "check", *options, "--show-files"]
    listed = run_command("ruff", command, package.folder, timeout).output.splitlines()
    checked = {relative(Path(name), package.root) for name in listed if name.endswith(tuple(_FILES))}
    return result.but(checked=tuple(sorted(checked.intersection(paths))))


def _launch_ty(package: Package) -> Launch:
    settings = {"diagnosticMode": "workspace", "configuration": {"environment": {"python": package.python}}}
    command = [package.program("ty", _remedy("ty")), "server"]
    return Launch(command, {"PYTHONPATH": package.python_path}, settings={"ty": settings})


def _first_line(finding: Finding, _: Message) -> Finding:
    return finding.but(message=finding.message.partition("\n")[0])


def _is_syntax(finding: Finding) -> bool:
    return finding.rule == _SYNTAX


TY = Language(
    source="ty",
    title="Python",
    program="ty",
    remedy=_remedy("ty"),
    files=_FILES,
    also_reads=("py.typed", ".pth"),
    packages=lambda scope, sources: [scope.folder, *python_packages(scope, "ty", "ty.toml", sources)],
    settings=("ty.toml", "pyproject.toml"),
    command=_run_ty,
    dialect=Dialect(_launch_ty, _first_line, _is_syntax),
    uses_python=True,
)
RUFF = Language(
    source="ruff",
    title="Python",
    program="ruff",
    remedy=_remedy("ruff"),
    files=_FILES,
    settings=("ruff.toml", ".ruff.toml", "pyproject.toml"),
    command=_run_ruff,
    dialect=Dialect(
        lambda package: Launch([package.program("ruff", _remedy("ruff")), "server"]),
        # Its server calls most of them warnings, and its command calls all of them errors.
        lambda finding, item: _first_line(finding, item).but(kind="error"),
        _is_syntax,
        stands_alone=lambda path: not path.endswith("__init__.py"),
    ),
    uses_python=True,
)
