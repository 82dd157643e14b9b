"""basedpyright: the project's own copy, or the one on PATH, run and served as pyright is."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from loopctl.model.scope import Scope
from loopctl.source.languages import PYTHON
from loopctl.toolkit import package_checker
from loopctl.toolkit.checker import Checker, NotInstalledError, run_command, shell_line
from loopctl.toolkit.file_owners import share_out
from loopctl.toolkit.interpreter import own_settings
from loopctl.toolkit.tool import CheckerSpec, Package
from loopctl.tools.basedpyright.config import BASELINE, SECTIONS
from loopctl.tools.pyright.checker import Pyright
from loopctl.tools.pyright.config import NAMES
from loopctl.tools.pyright.settings import based_settings_file, read_settings
from loopctl.workspace.tree import Stamp, stamp

SOURCE = "basedpyright"
_REMEDY = "Run `pip install basedpyright` in the project's environment."
# Or it would drop what has been fixed from the baseline file, or in CI fail because of that.
_KEEP_BASELINE = "--baselinemode=discard"


@dataclass(frozen=True, kw_only=True)
class BasedPyright(Pyright):
    program: str
    baseline: Stamp | None
    """Of its file of accepted findings, so that a new one restarts the server."""

    @property
    def source(self) -> str:
        return SOURCE

    def by_hand(self, folder: Path) -> str:
        is_inside = os.path.dirname(self.program) == os.path.dirname(self.python)
        flags = [] if is_inside else ["--pythonpath", self.python]
        return shell_line([self.program, *flags], self.folder, folder, self.root)

    def command(self) -> list[str]:
        return [self.program, *[_KEEP_BASELINE] * bool(self.baseline)]

    def server_command(self) -> list[str]:
        return [f"{self.program}-langserver"]


@lru_cache(maxsize=16)
def _is_too_old(program: str, _version: Stamp | None) -> bool:
    said = run_command(SOURCE, [program, _KEEP_BASELINE, "--version"], Path("/"), 60)
    return "Unexpected option" in said.errors


def _find(scope: Scope, paths: Sequence[str]) -> list[Checker]:
    packages = (each.package for each in package_checker.find(CHECKER, scope, paths))
    return share_out({package.name: _checker(scope, package) for package in packages})


def _checker(scope: Scope, package: Package) -> BasedPyright:
    named = next(filter(None, (own_settings(package.folder, name, NAMES[0]) for name in SECTIONS)), None)
    settings = read_settings(package.folder, named, SECTIONS)
    program, baseline = (
        package.program(SOURCE, _REMEDY),
        stamp(settings.baseline or settings.folder / BASELINE),
    )
    if baseline and _is_too_old(program, stamp(program)):
        raise NotInstalledError(f"this {SOURCE} would rewrite its baseline file. Upgrade it.")
    return BasedPyright(
        root=package.root,
        folder=package.folder,
        python=package.python,
        python_path=package.python_path,
        settings=settings,
        project=named,
        is_nested=package.name != scope.folder,
        program=program,
        baseline=baseline,
    )


CHECKER = CheckerSpec(
    name=SOURCE,
    title="Python",
    suffixes=PYTHON,
    found_in="venv",
    remedy=_REMEDY,
    find=_find,
    set_up=based_settings_file,
    replaces=("pyright",),
    # By default its command fails on a warning.
    is_linter=True,
    settings=NAMES,
)
