"""Asks the user's repository how it treats a path: whether git ignores it, or stores it through a filter."""

from collections.abc import Collection
from pathlib import Path

from loopctl.workspace.git import join_names, split_names, try_git
from loopctl.workspace.git_files import from_ignore_rules, own_folder, tracked
from loopctl.workspace.head import is_repository


def attribute_of(root: Path, name: str, paths: Collection[str]) -> dict[str, str]:
    """Return the value of a git attribute, for those of the paths that have one."""
    if not paths:
        return {}
    fields = split_names(try_git(root, "check-attr", "-z", "--stdin", name, stdin=join_names(paths)).stdout)
    pairs = zip(fields[::3], fields[2::3], strict=False)
    return {path: value for path, value in pairs if value != "unspecified"}


def encrypted_by_git(root: Path, paths: Collection[str]) -> set[str]:
    """Return the paths that git stores through a filter other than LFS, as git-crypt and its kin need."""
    return {p for p, name in attribute_of(root, "filter", paths).items() if name not in ("lfs", "unset")}


def ignored_by_git(root: Path, paths: Collection[str]) -> set[str]:
    """Return the paths that git ignores now. It ignores no file that is in the index."""
    if not paths or (own_folder(root) and tracked(root).keys() >= set(paths)):
        return set()
    listing = try_git(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    entries = split_names(listing.stdout)
    # Git also lists a folder that merely has nothing but ignored files in it, which comes to the same.
    folders, files = tuple(entry for entry in entries if entry.endswith("/")), set(entries)
    return {path for path in paths if path in files or path.startswith(folders)}


def are_all_matched(root: Path, paths: Collection[str]) -> bool:
    """Tell whether git's ignore rules match each of the paths, tracked or not. A folder's ends in a slash."""
    names = join_names(f"./{path.rstrip('/')}" for path in paths)
    question = ("check-ignore", "--no-index", "-z", "--stdin")
    return len(from_ignore_rules(root, paths, *question, stdin=names)) == len(paths)


def private_paths(root: Path, paths: Collection[str]) -> set[str]:
    """Return the paths whose text the repository keeps from its readers: ignored or encrypted."""
    return ignored_by_git(root, paths) | encrypted_by_git(root, paths) if is_repository(root) else set()
