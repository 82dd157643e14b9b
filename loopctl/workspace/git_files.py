"""Finds git's own folders, and keeps its answers for as long as the files behind them stay as they are.

Reading those files takes a tenth of the time that starting git does.
"""

import functools
import hashlib
import os
import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path

from loopctl.workspace.git import git, split_names, try_git
from loopctl.workspace.paths import parents_of

_Answer = subprocess.CompletedProcess[bytes]
_VARIABLES = ("GIT_", "HOME", "XDG_CONFIG_HOME", "EMAIL", "PATH")
_other_settings: dict[Path, frozenset[str]] = {}
"""By working tree: the files that git has named besides the usual ones."""
_tracked: dict[Path, tuple[bytes, Mapping[str, str]]] = {}


def own_folder(root: Path) -> str | None:
    """Return the working tree's git folder, if `.git` is that or names it."""
    if os.path.isfile(folder := f"{root}/.git"):
        folder = os.path.join(root, os.fsdecode(read(folder).removeprefix(b"gitdir: ").rstrip(b"\r\n")))
    return folder if os.path.isfile(f"{folder}/HEAD") else None


def common_folder(own: str) -> str:
    """Return the folder that a git folder shares with the repository's other working trees."""
    named = read(f"{own}/commondir").rstrip(b"\r\n")
    return os.path.join(own, os.fsdecode(named)) if named else own


def read(file: str) -> bytes:
    """Return a file's bytes, or none if it cannot be read."""
    try:
        with open(file, "rb", buffering=0) as stream:
            return stream.read()
    except OSError:
        return b""


def setting(root: Path, name: str, *options: str) -> str:
    """Return what `git config` says of a setting, which is nothing if it is not set."""
    return _setting(root, _settings_version(root), name, *options)


def from_settings(root: Path, *arguments: str) -> _Answer:
    """Run a git command whose answer depends on nothing but the settings."""
    return _ask(root, _settings_version(root), arguments)


def from_ignore_rules(root: Path, paths: Collection[str], *arguments: str, stdin: bytes = b"") -> list[str]:
    """Run a git command whose list of names depends on nothing but the ignore rules for these paths."""
    version = _settings_version(root)
    if version and (own := own_folder(root)):
        folders = {f"{folder}/" for folder in parents_of(path.rstrip("/") for path in paths)}
        files = [f"{root}/{folder}.gitignore" for folder in ("", *sorted(folders))]
        files += [f"{common_folder(own)}/info/exclude", _personal_ignore_file(root, version)]
        version = version, hash(frozenset(paths)), *map(read, files)
    return split_names(_ask(root, version, arguments, stdin).stdout)


def personal_ignore_file(root: Path) -> str:
    return _personal_ignore_file(root, _settings_version(root))


def branches(root: Path) -> tuple[str, ...]:
    common = (own := own_folder(root)) and common_folder(own)
    if not common or os.path.exists(f"{common}/reftable"):
        return _branches.__wrapped__(root, None)
    loose = tuple((folder, *sorted(files)) for folder, _, files in os.walk(f"{common}/refs/heads"))
    return _branches(root, (loose, read(f"{common}/packed-refs")))


def index_digest(root: Path, index: Path | None = None) -> bytes:
    """Digest the working tree's index, or another. That is empty outside a working tree's top folder."""
    file = index or ((own := own_folder(root)) and f"{own}/index")
    return hashlib.sha256(read(str(file))).digest() if file else b""


def tracked(root: Path, index: Path | None = None) -> Mapping[str, str]:
    """Return the paths in the index, each with its letter from `git ls-files -v`."""
    digest, (known, tags) = index_digest(root, index), _tracked.get(root, (None, dict[str, str]()))
    if digest != known:
        listed = try_git(root, "ls-files", "-v", "-z", env={"GIT_INDEX_FILE": str(index)} if index else None)
        tags = {row[2:]: row[0] for row in split_names(listed.stdout)}
        if digest and not listed.returncode and digest == index_digest(root, index):
            _tracked[root] = digest, tags
    return tags


@functools.lru_cache(maxsize=2)
def _branches(root: Path, _version: object) -> tuple[str, ...]:
    return tuple(os.fsdecode(git(root, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")).split())


def _personal_ignore_file(root: Path, version: object) -> str:
    named = _setting(root, version, "core.excludesFile", "--path")
    return os.path.join(root, named or f"{_config_home()}/git/ignore")


def _setting(root: Path, version: object, name: str, *options: str) -> str:
    if version and name.lower() not in _settings(root, version)[0]:
        return ""
    return os.fsdecode(_ask(root, version, ("config", *options, name)).stdout).strip()


def _ask(root: Path, version: object, arguments: tuple[str, ...], stdin: bytes = b"") -> _Answer:
    return (_answer if version else _answer.__wrapped__)(root, version, arguments, stdin)


@functools.lru_cache(maxsize=32)
def _answer(root: Path, _version: object, arguments: tuple[str, ...], stdin: bytes) -> _Answer:
    return try_git(root, *arguments, stdin=stdin)


def _config_home() -> str:
    return os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")


def _settings_version(root: Path) -> object:
    """Return all that git's settings come from, or None outside a working tree's top folder."""
    if not (own := own_folder(root)):
        return None
    env = {name: os.environ[name] for name in os.environ if name.startswith(_VARIABLES)}
    usual = (
        env.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"),
        env.get("GIT_CONFIG_GLOBAL", os.path.expanduser("~/.gitconfig")),
        f"{_config_home()}/git/config",
        f"{common_folder(own)}/config",
        f"{own}/config.worktree",
        # A file can be included for one branch.
        f"{own}/HEAD",
    )
    while True:
        files = {*usual, *_other_settings.get(root, ())}
        version = frozenset(env.items()), frozenset((file, read(file)) for file in files)
        if not (others := _settings(root, version)[1] - files):
            return version
        _other_settings[root] = others.union(_other_settings.get(root, ()))


@functools.lru_cache(maxsize=8)
def _settings(root: Path, _version: object) -> tuple[frozenset[str], frozenset[str]]:
    """Return the names that are set, in lower case, and the files that git has read or may include."""
    fields = split_names(try_git(root, "config", "--list", "--show-origin", "-z").stdout)
    names, files = set[str](), set[str]()
    for origin, entry in zip(fields[::2], fields[1::2], strict=False):
        name, _, value = entry.partition("\n")
        names.add(name.lower())
        file = os.path.join(root, origin.removeprefix("file:"))
        files.update([file] * origin.startswith("file:"))
        if name.startswith("include") and name.endswith(".path"):
            files.add(os.path.join(os.path.dirname(file), os.path.expanduser(value)))
    return frozenset(names), frozenset(files)
