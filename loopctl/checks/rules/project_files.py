"""Reads a project's sgconfig.yml and the rule files that it names."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn, cast

from loopctl.checks.rules import rule_yaml
from loopctl.checks.rules.rule import CannotScan, Yaml
from loopctl.checks.rules.walk import skipper

Files = tuple[tuple[str, bytes], ...]


@dataclass(frozen=True)
class ProjectFiles:
    """Equal to an earlier reading only if nothing changed. Paths are relative to the project."""

    config_path: str = ""
    """Empty if the project has no configuration."""
    config: Yaml = field(default_factory=Yaml)
    rules: Files = ()
    utils: Files = ()


def read_project_files(root: Path, folder: Path) -> ProjectFiles:
    path = _find_config(root, folder)
    if path is None:
        return ProjectFiles()
    name, data = _read(root, path)
    config = next(iter(rule_yaml.parse(name, data)), Yaml())

    def read_all(key: str) -> Files:
        entries = strings(config.get(key))
        if entries is None:
            raise CannotScan(name, f"`{key}` is not a list of folders", f"Write it as `{key}: [folder]`")
        for entry in entries:
            if not os.path.exists(path.parent / entry):
                cause = f"`{key}` names `{entry}`, which does not exist"
                raise CannotScan(name, cause, "Create the folder, or take it off the list")
        return tuple(_read(root, file) for each in entries for file in _yaml_files(root, path.parent / each))

    return ProjectFiles(name, config, read_all("ruleDirs"), read_all("utilDirs"))


def strings(value: object) -> list[str] | None:
    """Return a YAML list of strings, which may be left out. None for anything else."""
    if not isinstance(value, list | None):
        return None
    items = cast(list[object], value or [])
    return [str(item) for item in items] if all(isinstance(item, str | int) for item in items) else None


def _find_config(root: Path, folder: Path) -> Path | None:
    places = [place for place in (folder, *folder.parents) if place.is_relative_to(root)] or [root]
    candidates = (place / name for place in places for name in ("sgconfig.yml", "sgconfig.yaml"))
    return next(filter(os.path.exists, candidates), None)


def _yaml_files(root: Path, top: Path) -> list[Path]:
    if not top.is_dir():
        return [top]
    is_skipped = skipper(top, (".gitignore", ".ignore") if (root / ".git").exists() else (".ignore",))
    walk = os.walk(top, onerror=lambda error: _refuse(root, error.filename, error))
    paths = (Path(place, name) for place, _, names in walk for name in names)
    files = (path for path in paths if path.name.endswith((".yml", ".yaml")) and not os.path.islink(path))
    return sorted(path for path in files if not is_skipped(path.relative_to(top).as_posix()))


def _read(root: Path, path: Path) -> tuple[str, bytes]:
    try:
        return os.path.relpath(path, root), path.read_bytes()
    except OSError as error:
        _refuse(root, path, error)


def _refuse(root: Path, path: Path | str, error: OSError) -> NoReturn:
    raise CannotScan(os.path.relpath(path, root), f"cannot be read: {error.strerror}", "Make it readable")
