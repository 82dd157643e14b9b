"""Where Python's environment managers keep a project's environment.

The places are worked out as each manager does it. Asking the programs takes up to a second, and some of them
make an environment or a folder when they are asked.
"""

import base64
import hashlib
import os
import re
import sys
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from loopctl.formats.folders import holds, text_or_empty
from loopctl.workspace.json_values import Table, table
from loopctl.workspace.tree import Stamp, stamp

VARIABLES = """HOME XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME VIRTUAL_ENV CONDA_PREFIX CONDA_EXE
    CONDA_ENVS_PATH CONDA_ENVS_DIRS MAMBA_ROOT_PREFIX UV_PROJECT_ENVIRONMENT POETRY_CACHE_DIR
    POETRY_CONFIG_DIR POETRY_VIRTUALENVS_PATH POETRY_VIRTUALENVS_IN_PROJECT PDM_PYTHON PDM_CONFIG_FILE
    HATCH_CONFIG HATCH_DATA_DIR HATCH_ENV_TYPE_VIRTUAL_PATH WORKON_HOME PIPENV_CUSTOM_VENV_NAME
    PIPENV_VENV_IN_PROJECT"""
"""Those that the places depend on."""
_CONDA_FILES = ("environment.yml", "environment.yaml")
MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt", "Pipfile", *_CONDA_FILES)
"""A folder with one of these may have an environment of its own."""
WORKTREE_FOLDER = ".worktree-python"
"""Holds what a worktree has in place of an environment that is outside the project."""
_USUAL_NAMES = (".venv", "venv", "env", ".env")
# By kind, the usual folder on Linux and on macOS.
_USER_FOLDERS = {
    "CACHE": (".cache", "Library/Caches"),
    "CONFIG": (".config", "Library/Application Support"),
    "DATA": (".local/share", "Library/Application Support"),
}
_INSTALLERS = {
    "uv.lock": "uv add --dev",
    "poetry.lock": "poetry add --group dev",
    "pdm.lock": "pdm add --dev",
    "Pipfile": "pipenv install --dev",
    **dict.fromkeys(_CONDA_FILES, "conda install"),
}


@dataclass(frozen=True)
class Interpreter:
    path: str
    why: str
    is_own: bool = False
    """It is in an environment that belongs to the project."""


@dataclass(frozen=True)
class _Place:
    """A folder of the project, as a manager that is started there sees it."""

    folder: Path
    variables: Mapping[str, str]

    @property
    def pyproject(self) -> Table:
        return _toml(self.folder / "pyproject.toml")

    @property
    def name(self) -> str:
        """The package's normalised name."""
        values = self.pyproject
        name = table(values, "project").get("name") or table(values, "tool", "poetry").get("name", "")
        return re.sub(r"[-_.]+", "-", str(name)).lower()

    @property
    def active(self) -> list[Path]:
        return [
            Path(found) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if (found := self.variables.get(name))
        ]

    def path(self, given: object) -> Path:
        """Return a path from a setting, which may be relative to the folder or begin with `~`."""
        home = self.variables.get("HOME") or os.path.expanduser("~")
        return Path(os.path.normpath(self.folder / re.sub(r"^(~|\$HOME)(?=/|$)", lambda _: home, str(given))))

    def user_folder(self, kind: str, name: str) -> Path:
        usual = _USER_FOLDERS[kind][sys.platform == "darwin"]
        return self.path(self.variables.get(f"XDG_{kind}_HOME") or f"~/{usual}") / name

    def setting(self, variable: str, *fallbacks: object) -> Path:
        """Return the path in the variable, or else the first fallback that is set."""
        return self.path(next(filter(None, (self.variables.get(variable), *fallbacks))))


def _uv(at: _Place) -> Iterator[Path]:
    # Only a workspace's root has the lock file, and its members share that environment.
    if "UV_PROJECT_ENVIRONMENT" in at.variables and holds(at.folder, "uv.lock"):
        yield at.setting("UV_PROJECT_ENVIRONMENT")


def _poetry(at: _Place) -> Iterator[Path]:
    backend = str(table(at.pyproject, "build-system").get("build-backend"))
    if not (holds(at.folder, "poetry.lock") or table(at.pyproject, "tool", "poetry") or "poetry" in backend):
        return
    user = _toml(at.setting("POETRY_CONFIG_DIR", at.user_folder("CONFIG", "pypoetry")) / "config.toml")
    local = _toml(at.folder / "poetry.toml")
    options = table(user, "virtualenvs") | table(local, "virtualenvs")
    in_project = at.variables.get("POETRY_VIRTUALENVS_IN_PROJECT", options.get("in-project"))
    if str(in_project).lower() not in ("false", "0"):
        yield at.folder / ".venv"
    usual = at.user_folder("CACHE", "pypoetry")
    cache = at.setting("POETRY_CACHE_DIR", (user | local).get("cache-dir"), usual)
    given = str(options.get("path", "")).replace("{cache-dir}", str(cache))
    store = at.setting("POETRY_VIRTUALENVS_PATH", given, cache / "virtualenvs")
    name = f"{(at.name or 'non-package-mode')[:42]}-{_digest(at.folder.resolve())}"
    if chosen := table(_toml(store / "envs.toml"), name).get("minor"):
        yield store / f"{name}-py{chosen}"
    yield from _fullest_first(store, f"{name}-py")


def _pdm_choice(at: _Place) -> Iterator[Path]:
    given = at.variables.get("PDM_PYTHON") if holds(at.folder, "pdm.lock", ".pdm-python") else ""
    if python := given or text_or_empty(at.folder / ".pdm-python").strip():
        prefix = at.path(python).parent.parent
        # With no environment it names a bare Python, which has none of the project's packages.
        if holds(prefix, "pyvenv.cfg", "conda-meta/history"):
            yield prefix


def _pdm_store(at: _Place) -> Iterator[Path]:
    if holds(at.folder, "pdm.lock", "pdm.toml") or table(at.pyproject, "tool", "pdm"):
        user = _toml(at.setting("PDM_CONFIG_FILE", at.user_folder("CONFIG", "pdm/config.toml")))
        store = at.path(table(user, "venv").get("location") or at.user_folder("DATA", "pdm/venvs"))
        yield from _fullest_first(store, f"{at.folder.name}-{_digest(at.folder, 'md5')}-")


def _pipenv(at: _Place) -> Iterator[Path]:
    if not holds(at.folder, "Pipfile"):
        return
    shared = at.variables.get("XDG_DATA_HOME", "~/.local/share")
    store = at.setting("WORKON_HOME", f"{shared}/virtualenvs")
    if at.variables.get("PIPENV_VENV_IN_PROJECT", "0").lower() not in ("0", "false", "no", "off"):
        yield at.folder / ".venv"
    # Where .venv is a file, it names the environment.
    if named := text_or_empty(at.folder / ".venv").strip() or at.variables.get("PIPENV_CUSTOM_VENV_NAME"):
        yield at.path(named) if "/" in named else store / named
    name = re.sub(r'[ &$`!*@"()\[\]\\\r\n\t]', "_", at.folder.name)[:42]
    yield from _fullest_first(store, f"{name}-{_digest(at.folder / 'Pipfile')}")


def _hatch(at: _Place) -> Iterator[Path]:
    """Yield its default environment, and those for tests. It needs no settings, so any project is tried."""
    if not at.pyproject:
        return
    options = table(at.pyproject, "tool", "hatch") | _toml(at.folder / "hatch.toml")
    if given := at.variables.get(
        "HATCH_ENV_TYPE_VIRTUAL_PATH", table(options, "envs", "default").get("path")
    ):
        yield at.path(given)
    folders = table(_toml(at.setting("HATCH_CONFIG", at.user_folder("CONFIG", "hatch/config.toml"))), "dirs")
    data = at.setting("HATCH_DATA_DIR", folders.get("data"), at.user_folder("DATA", "hatch"))
    store = at.path(table(folders, "env").get("virtual") or data / "env/virtual")
    digest = _digest(str(at.folder).casefold() if sys.platform == "darwin" else at.folder)
    name = at.name or f"{digest}-unmanaged"
    if store == at.path("~/.virtualenvs"):
        yield store / name
        return
    store = store if store.is_relative_to(at.folder) else store / name / digest
    yield store / name
    yield from (
        prefix for prefix in _fullest_first(store, "") if "test" in prefix.name or prefix in at.active
    )


def _conda(at: _Place) -> Iterator[Path]:
    text = "\n".join(text_or_empty(at.folder / name) for name in _CONDA_FILES)
    if not text.strip():
        return
    given = dict(re.findall(r"""(?m)^(name|prefix):[ \t]*["']?([^"'#\n]*[^"'#\s])""", text))
    known = [*at.active, *map(Path, text_or_empty(at.path("~/.conda/environments.txt")).splitlines())]
    yield from (prefix for prefix in known if prefix.parent == at.folder)
    if name := given.get("name"):
        yield from (
            prefix for prefix in at.active if prefix.name == name and (prefix / "conda-meta").is_dir()
        )
        listed = (at.variables.get(variable, "") for variable in ("CONDA_ENVS_PATH", "CONDA_ENVS_DIRS"))
        stores = [store for each in listed for store in each.split(os.pathsep) if store]
        roots = (
            at.variables.get("MAMBA_ROOT_PREFIX"),
            at.variables.get("CONDA_EXE", "").rpartition("/bin/")[0],
        )
        stores += [f"{root}/envs" for root in (*roots, "~/.conda") if root]
        yield from (at.path(store) / name for store in stores)
        yield from (prefix for prefix in known if prefix.name == name)
    if "prefix" in given:
        yield at.path(given["prefix"])


# What a manager has chosen comes first. An environment in the folder outranks one that may be left over.
_SOURCES: tuple[tuple[str, Callable[[_Place], Iterable[Path]]], ...] = (
    ("$UV_PROJECT_ENVIRONMENT names it", _uv),
    ("it is the environment that PDM has chosen", _pdm_choice),
    ("it is Poetry's environment for the project", _poetry),
    ("it is Pipenv's environment for the project", _pipenv),
    ("it is the project's own environment", lambda at: (at.folder / name for name in _USUAL_NAMES)),
    ("it is PDM's environment for the project", _pdm_store),
    ("it is Hatch's environment for the project", _hatch),
    ("it is the conda environment of the project's environment file", _conda),
)


def own_environment(folder: Path, variables: Mapping[str, str]) -> Interpreter | None:
    """Return the interpreter of the folder's environment. Of several, one that is active is taken."""
    at = _Place(folder, variables)
    found = (
        Interpreter(str(prefix / "bin/python"), why, is_own=True)
        for why, prefixes in _SOURCES
        for prefix in prefixes(at)
        if holds(prefix, "bin/python")
    )
    first, active = next(found, None), {str(prefix / "bin/python") for prefix in at.active}
    if not first or not active or first.path in active:
        return first
    return next((each for each in found if each.path in active), first)


def installer(folders: Iterable[Path]) -> str:
    """Return the command that adds a development tool, by the manager of the first folder that has one."""
    commands = (command for folder in folders for sign, command in _INSTALLERS.items() if holds(folder, sign))
    return next(commands, "pip install")


def _digest(path: Path | str, algorithm: str = "sha256") -> str:
    """Return the eight characters with which the managers tell projects of one name apart."""
    digest = hashlib.new(algorithm, os.fsencode(path), usedforsecurity=False).digest()
    return base64.urlsafe_b64encode(digest).decode()[:8]


def _fullest_first(store: Path, start: str) -> list[Path]:
    """List the environments whose names begin so. A run under another Python leaves an empty one behind."""
    try:
        prefixes = [store / name for name in os.listdir(store) if name.startswith(start)]
    except (OSError, ValueError):
        return []
    if len(prefixes) > 1:
        prefixes.sort(key=lambda prefix: (-len(list(prefix.glob("lib/*/site-packages/*"))), prefix))
    return prefixes


def _toml(file: Path) -> Table:
    return _parsed(file, found) if (found := stamp(file)) else {}


@lru_cache(maxsize=256)
def _parsed(file: Path, _version: Stamp) -> Table:
    try:
        return tomllib.loads(text_or_empty(file))
    except tomllib.TOMLDecodeError:
        return {}
