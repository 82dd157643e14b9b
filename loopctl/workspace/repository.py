"""The user's repository: its trees, its index, and how it stores a snapshot's files."""

import contextlib
import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from loopctl.workspace.attributes import attribute_of, encrypted_by_git
from loopctl.workspace.file_names import is_finder_file
from loopctl.workspace.git import join_names, split_names, try_git
from loopctl.workspace.git_files import common_folder, index_digest, own_folder, setting, tracked
from loopctl.workspace.git_trees import FOLDER, GITLINK, LINK, REGULAR, Delta, Entry, Trees, read_delta
from loopctl.workspace.head import git_path
from loopctl.workspace.loose_objects import Folder, LooseObjects
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import Snapshots

# Reading must not take the index's lock from under the user.
_NO_LOCKS = {"GIT_OPTIONAL_LOCKS": "0"}
_KINDS = {FOLDER: "tree", GITLINK: "commit"}
# An index refuses some names that could stand for git's own on Windows or macOS, and `mktree` does not.
_LIKE_GITS_OWN = re.compile(r"(?i)\.git(?:modules)?\b|~\d|[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_EMPTY_FILES = {
    hashlib.new(name, b"blob 0\0", usedforsecurity=False).hexdigest() for name in ("sha1", "sha256")
}
_held: dict[Path, tuple[bytes, str]] = {}
"""By working tree: the digest of an index, and a tree that it was seen to hold with nothing more."""


def without_finder_files(rows: Iterable[str]) -> list[str]:
    """Return the rows of `git status --porcelain`, but for the untracked files that macOS has written."""
    return [row for row in rows if not (row.startswith("??") and is_finder_file(row[3:]))]


def _as_listing(folder: Folder) -> bytes:
    """Return one tree of the input for `git mktree -z --batch`."""
    rows = (
        f"{e.mode} {_KINDS.get(e.mode, 'blob')} {e.blob}\t{name.rstrip('/')}" for name, e in folder.items()
    )
    return join_names(rows) + b"\0"


class Repository(Trees):
    """A tree or a blob that a snapshot has too is read from there, which takes no process."""

    def __init__(self, project: Project) -> None:
        super().__init__(project.root, _NO_LOCKS, project.state)
        self.root, self._snapshots = project.root, Snapshots(project)

    def tree_of(self, commit: str) -> str:
        """Return a commit's tree. With no commit, that is the empty tree."""
        if content := self._loose_commit(commit):
            return content.split(maxsplit=2)[1].decode()
        arguments = ("rev-parse", f"{commit}^{{tree}}") if commit else ("mktree",)
        return self.about_objects(*arguments).decode().strip()

    def listing(self, tree: str) -> dict[str, Entry]:
        with contextlib.suppress(OSError):
            return self._snapshots.objects.listing(tree)
        return super().listing(tree)

    def delta(self, old: str, new: str) -> Delta:
        with contextlib.suppress(OSError):
            return self._snapshots.objects.delta(old, new)
        return super().delta(old, new)

    def edited(self, tree: str, edits: Mapping[str, Entry | None]) -> str:
        if edits and not any(map(_LIKE_GITS_OWN.search, edits)):
            # Git then stores only the folders that changed, and needs no index of all files for it.
            with contextlib.suppress(OSError):
                objects = self._snapshots.objects
                folders = map(_as_listing, objects.new_folders(tree, objects.edited(tree, edits)))
                return self.git("mktree", "-z", "--batch", stdin=b"".join(folders)).split()[-1].decode()
        return super().edited(tree, edits)

    def files_of(self, commit: str) -> dict[str, Entry]:
        return self.listing(self.tree_of(commit))

    def between(self, old: str, new: str) -> Delta:
        """Return the difference between two commits or trees, of which either may be empty."""
        return self.delta(old or self.tree_of(""), new or self.tree_of(""))

    def subject_of(self, commit: str) -> str:
        header, _, message = self._loose_commit(commit).partition(b"\n\n")
        subject = message.partition(b"\n\n")[0].strip()
        if not subject or b"\n" in subject or b"\nencoding " in header:
            subject = self.git("log", "-1", "--no-show-signature", "--format=%s", commit)
        return subject.decode(errors="replace").strip()

    def _loose_commit(self, commit: str) -> bytes:
        """Return a commit that has a file of its own, as a new one has. Any other gives nothing."""
        with contextlib.suppress(OSError):
            common = (own := own_folder(self.root)) and common_folder(own)
            if common and not os.path.exists(f"{common}/refs/replace/{commit}"):
                return LooseObjects(f"{common}/objects").read(commit, b"commit")
        return b""

    def setting(self, name: str, *options: str) -> str:
        return setting(self.root, name, *options)

    def stored(
        self, path: str, saved: Entry | None, like: Entry | None, was: Entry | None = None
    ) -> Entry | None:
        """Return a snapshot's file as `git add` would store it over `like`.

        `was` is its earlier snapshot: a mode that has not changed since stays as it is committed.
        """
        if saved is None or saved == like or saved.mode == GITLINK:
            return saved
        blob = like.blob if like and saved.blob == like.blob else self._filtered(path, saved, like)
        if LINK in (saved.mode, like and like.mode) or saved.mode == (like.mode if like else REGULAR):
            return Entry(saved.mode, blob)
        keeps_mode = not self._has_modes or bool(like and was and was.mode == saved.mode)
        return Entry((like.mode if like else REGULAR) if keeps_mode else saved.mode, blob)

    def is_unchanged(self, path: str, saved: Entry | None, committed: Entry | None) -> bool:
        """Tell whether git would find no difference between a snapshot's file and a committed one."""
        return self.stored(path, saved, committed) == committed

    def checked_out_over(self, snapshot: str, entries: Mapping[str, Entry | None]) -> str:
        """Return the snapshot with these committed files in it."""
        now = self._snapshots.listing(snapshot)
        files = {path: self.checked_out(path, entry, now.get(path)) for path, entry in entries.items()}
        return self._snapshots.edited(snapshot, files)

    def checked_out(self, path: str, entry: Entry | None, present: Entry | None) -> Entry | None:
        """Return a committed file as a snapshot would hold it. `present` is the likeliest answer."""
        if entry is None or (present and self.stored(path, present, entry) == entry):
            return entry and present
        if present and present.mode == GITLINK and self.hash_on_disk(path) == entry.blob:
            return present
        how = ("blob",) if entry.mode == LINK else ("--filters", f"--path={path}")
        # An LFS file that was never fetched is not fetched for this.
        content = try_git(self.root, "cat-file", *how, entry.blob, env={"GIT_LFS_SKIP_SMUDGE": "1"}).stdout
        return Entry(entry.mode, self._snapshots.store(content))

    def conceals(self, path: str, content: bytes, secret: bytes) -> bool:
        """Tell whether a filter, such as git-crypt, really keeps the secret out of what git stores."""
        if not encrypted_by_git(self.root, [path]):
            return False
        longest_line = max(secret.splitlines() or [b""], key=len)
        return longest_line not in self.read(self.store(content, f"--path={path}"))

    def read(self, blob: str) -> bytes:
        return self._snapshots.read(blob) if self._snapshots.has(blob) else super().read(blob)

    def staged(self, commit: str) -> Delta:
        """Return how the index differs from a commit, which is given by its hash."""
        delta = self._against_index(tree := self.tree_of(commit), None)
        # That is how a file shows whose adding was only announced, with `git add -N`.
        if any(new and new.blob in _EMPTY_FILES for _, new in delta.values()):
            return self._ask_about_index(tree, None, "--ita-invisible-in-index")
        return delta

    def _against_index(self, tree: str, index: Path | None) -> Delta:
        digest, (known, held) = index_digest(self.root, index), _held.get(self.root, (None, ""))
        if digest == known:
            return self.delta(tree, held)
        if (
            not (delta := self._ask_about_index(tree, index))
            and digest
            and digest == index_digest(self.root, index)
        ):
            _held[self.root] = digest, tree
        return delta

    def _ask_about_index(self, tree: str, index: Path | None, *options: str) -> Delta:
        options = ("--cached", "-z", "--no-renames", "--ignore-submodules=none", *options)
        return read_delta(self.git("diff-index", *options, tree, "--", index=index))

    def uncommitted(self) -> set[str]:
        """Return the paths that `git status` lists, without macOS's untracked files."""
        rows = split_names(self.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"))
        return {row[3:].rstrip("/") for row in without_finder_files(rows)}

    def restage(self, edits: Mapping[str, Entry | None], index: Path | None = None) -> None:
        """Change entries of the index, and keep their skip-worktree and assume-unchanged flags."""
        if not edits:
            return
        tags = tracked(self.root, index)
        self.stage(edits, index)
        kept = {path: tags[path] for path, entry in edits.items() if entry and path in tags}
        for flag, paths in (
            ("--skip-worktree", [path for path, tag in kept.items() if tag in "Ss"]),
            ("--assume-unchanged", [path for path, tag in kept.items() if tag.islower()]),
        ):
            if paths:
                self.git("update-index", flag, "-z", "--stdin", stdin=join_names(paths), index=index)

    def copy_index(self, tree: str, index: Path) -> None:
        """Write an index that holds the tree, with the flags and time stamps of the user's own."""
        if (own := git_path(self.root, "index")).exists():
            shutil.copy2(own, index)
        self.restage({path: wanted for path, (wanted, _) in self._against_index(tree, index).items()}, index)

    @cached_property
    def _has_modes(self) -> bool:
        return self.setting("core.fileMode", "--bool") != "false"

    def hash_on_disk(self, path: str) -> str:
        return try_git(self.root, "hash-object", "--", path).stdout.decode().strip()

    def _filtered(self, path: str, saved: Entry, like: Entry | None) -> str:
        content = self._snapshots.read(saved.blob)
        if saved.mode == LINK:
            return self.store(content)
        blob = self.store(content, f"--path={path}")
        # Where git guesses what is text, it leaves the line ends of a file that was committed with CRLF.
        if b"\r\n" in content and blob != saved.blob and b"\r\n" in self.content(like):
            text, eol = (attribute_of(self.root, name, [path]).get(path) for name in ("text", "eol"))
            is_guessed = text == "auto" or not (text or eol)
            if is_guessed and self.read(blob) == content.replace(b"\r\n", b"\n"):
                return self.store(content)
        return blob
