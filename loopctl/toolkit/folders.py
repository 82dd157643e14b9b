"""Which folders of a repository are packages with settings of their own, and whose a file is."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from loopctl.model.scope import Scope
from loopctl.workspace.paths import folders_above

# What lies in these is often broken on purpose, or has nothing installed.
ASIDE = re.compile(
    r"(^|/)(test[-_]?data|(__|test-)?fixtures?(__)?|examples?|samples?|templates?|vendor|third[-_]party)(/|$)",
    re.IGNORECASE,
)
# Tests, documents and the project's own tooling, which its main code does not import.
BESIDE = re.compile(
    r"(^|/)((tests?|testing|__tests__|e2e|docs?|scripts|examples?|benchmarks?)/"
    r"|(test_[^/]*|conftest|setup|noxfile)\.py$)|[._](test|spec)\.\w+$"
)


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def owner(path: str, folders: Collection[str]) -> str | None:
    return next((folder for folder in folders_above(path) if folder in folders), None)


def up_to_the_repository(folder: Path) -> Iterator[Path]:
    """Yield the folder and those above it, as far as the top of its git repository."""
    for place in (folder, *folder.parents):
        yield place
        if (place / ".git").exists():
            return


def one_per_folder(paths: Iterable[str]) -> list[str]:
    return list({path.rpartition("/")[0]: path for path in paths}.values())


def marked(scope: Scope, sources: Iterable[str], markers: Sequence[str]) -> list[str]:
    """The folders around the sources that hold one of these files, which may itself be out of scope."""
    folders = {folder for path in one_per_folder(sources) for folder in folders_above(path)}
    return sorted(f for f in folders if any(os.path.isfile(f"{scope.root}/{f}/{name}") for name in markers))


def is_aside(scope: Scope, folder: str) -> bool:
    """Tell whether it is a fixture or an example, unless the loop was pointed at it."""
    if not is_within(folder, scope.folder):
        return False
    inner = folder[len(scope.folder) :].lstrip("/")
    return bool(ASIDE.search(inner)) and not any(
        is_within(path, inner) or (is_within(inner, path) and ASIDE.search(path)) for path in scope.paths
    )


def nested(scope: Scope, source: str, sources: Iterable[str], markers: Sequence[str]) -> list[str]:
    """Return the marked folders below the loop's. Settings that are added during a loop take no file away."""
    if scope.packages is not None:
        sources = [f"{folder}/-" for folder in scope.packages.get(source, ())]
    return [
        folder
        for folder in marked(scope, sources, markers)
        if folder != scope.folder
        and is_within(folder, scope.folder)
        and not is_aside(scope, folder)
        and (scope.packages is None or folder in scope.packages.get(source, ()))
    ]
