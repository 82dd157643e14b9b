"""Runs as `sitecustomize` in a scratch copy or worktree, so that Python imports from there alone.

It runs in the project's interpreter, so it imports nothing of loopctl and keeps to Python 3.7.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import FileFinder, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from typing import Any


def install(origin: str, copy: str, environments: list[str]) -> None:
    """Redirect the imports. `environments` are the user's own, in which pip must change nothing."""
    redirect(origin, copy)
    if os.path.realpath(sys.prefix) in environments:
        # `pip install -e .` would point the environment at a copy that is about to go.
        sys.meta_path.insert(0, _PipWatcher())
    _run_hidden_sitecustomize()


def redirect(origin: str, copy: str) -> None:
    """Import from the copy whatever would have come from the origin."""
    prefixes = {os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)}
    staying = (copy + os.sep, *(prefix + os.sep for prefix in prefixes if prefix.startswith(origin + os.sep)))

    def moved(path: str) -> str:
        real = os.path.realpath(path) + os.sep
        if not real.startswith(origin + os.sep) or real.startswith(staying) or "/site-packages/" in real:
            return path
        return copy + real[len(origin) : -1]

    usual_hook = next(hook for hook in sys.path_hooks if "FileFinder" in repr(hook))

    def find_folder(path: str) -> Any:
        there = moved(path)
        if there == path or os.path.isfile(there):
            raise ImportError
        # If the copy has no such folder, the project's must not stand in for it.
        return usual_hook(there) if os.path.isdir(there) else FileFinder(there)

    sys.path[:] = map(moved, sys.path)
    # For the folders that a program adds later, and the parts of a namespace package.
    sys.path_hooks.insert(0, find_folder)
    sys.path_importer_cache.clear()
    for finder in sys.meta_path:
        is_standard = finder.__module__.startswith("_frozen_importlib")
        if not is_standard and hasattr(finder, "find_spec") and hasattr(finder, "__dict__"):
            finder.find_spec = _redirected(finder.find_spec, moved)


def prefer_sources(folders: list[str]) -> None:
    """Put each folder before the installed packages, if one of those is a copy of its code."""
    sites = [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    for folder in folders:
        if os.path.isdir(folder) and not os.path.exists(os.path.join(folder, "__init__.py")):
            names = os.listdir(folder)
            if any(_is_copy(os.path.join(folder, n), os.path.join(site, n)) for site in sites for n in names):
                sys.path.insert(min(map(sys.path.index, sites)), folder)


def _is_copy(source: str, installed: str) -> bool:
    if source.endswith(".py") or not os.path.isdir(installed):
        return source.endswith(".py") and os.path.isfile(installed)
    is_package = {os.path.isfile(os.path.join(each, "__init__.py")) for each in (source, installed)}
    kinds = {os.path.splitext(name)[1] for _, _, names in os.walk(installed) for name in names}
    # The source alone cannot stand in for a package with compiled parts.
    return len(is_package) == 1 and ".py" in kinds and ".so" not in kinds


class _PipWatcher:
    """A finder that finds nothing, and turns an install into a dry run when pip starts."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pip._internal":
            os.environ["PIP_DRY_RUN"] = "1"


def _redirected(find_spec: Callable[..., ModuleSpec | None], moved: Callable[[str], str]) -> Any:
    """Wrap the finder of an editable install, which maps names to the project's files."""

    def find_in_copy(name: str, *given: object, **options: object) -> ModuleSpec | None:
        spec = find_spec(name, *given, **options)
        if not (spec and spec.origin and spec.has_location) or moved(spec.origin) == spec.origin:
            return spec
        from importlib.util import spec_from_file_location

        file = moved(spec.origin)
        return spec_from_file_location(name, file) if os.path.exists(file) else None

    return find_in_copy


def _run_hidden_sitecustomize() -> None:
    here = os.path.dirname(sys.modules["sitecustomize"].__file__ or "")
    spec = PathFinder.find_spec("sitecustomize", sys.path[sys.path.index(here) + 1 :])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sitecustomize"])
