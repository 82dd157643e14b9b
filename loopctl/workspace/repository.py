"""The user's repository: its trees, its index, and how it stores a snapshot's files."""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from pathlib import Path

from loopctl.workspace.attributes import attribute_of, encrypted_by_git
from loopctl.workspace.file_names import is_finder_file
from loopctl.workspace.git import git, join_names, split_names, try_git
from loopctl.workspace.git_trees import GITLINK, LINK, REGULAR, Delta, Entry, Trees, read_delta
from loopctl.workspace.head import git_path
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import Snapshots

# Reading must not take the index's lock from under the user.
_NO_LOCKS = {"GIT_OPTIONAL_LOCKS": "0"}


def without_finder_files(rows: Iterable[str]) -> list[str]:
    """Return the rows of `git status --porcelain`, but for the untracked files that macOS has written."""
    return [row for row in rows if not (row.startswith("??") and is_finder_file(row[3:]))]


class Repository(Trees):
    """A tree or a blob that a snapshot has too is read from there, which takes no process."""

    def __init__(self, project: Project) -> None:
        super().__init__(project.root, _NO_LOCKS, project.state)
        self.root, self._snapshots = project.root, Snapshots(project)

    def tree_of(self, commit: str) -> str:
        """Return a commit's tree. With no commit, that is the empty tree."""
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

    def files_of(self, commit: str) -> dict[str, Entry]:
        return self.listing(self.tree_of(commit))

    def between(self, old: str, new: str) -> Delta:
        """Return the difference between two commits or trees, of which either may be empty."""
        return self.delta(old or self.tree_of(""), new or self.tree_of(""))

    def subject_of(self, commit: str) -> str:
        return (
            self.git("log", "-1", "--no-show-signature", "--format=%s", commit)
            .decode(errors="replace")
            .strip()
        )

    def setting(self, *arguments: str) -> str:
        return os.fsdecode(try_git(self.root, "config", *arguments).stdout).strip()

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
        index = git_path(self.root, "index")
        digest = hashlib.sha256(index.read_bytes()).digest() if index.exists() else b""
        return read_delta(_staged(self.root, commit or self.tree_of(""), digest))

    def uncommitted(self) -> set[str]:
        """Return the paths that `git status` lists, without macOS's untracked files."""
        rows = split_names(self.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"))
        return {row[3:].rstrip("/") for row in without_finder_files(rows)}

    def restage(self, edits: Mapping[str, Entry | None], index: Path | None = None) -> None:
        """Change entries of the index, and keep their skip-worktree and assume-unchanged flags."""
        if not edits:
            return
        tags = {row[2:]: row[0] for row in split_names(self.git("ls-files", "-v", "-z", index=index))}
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
        delta = read_delta(self.git("diff-index", "--cached", "-z", "--no-renames", tree, "--", index=index))
        self.restage({path: wanted for path, (wanted, _) in delta.items()}, index)

    @cached_property
    def _has_modes(self) -> bool:
        return self.setting("--bool", "core.fileMode") != "false"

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


@lru_cache(maxsize=1)
def _staged(root: Path, commit: str, _index_digest: bytes) -> bytes:
    options = ("--cached", "-z", "--no-renames", "--ita-invisible-in-index")
    return git(root, "diff-index", *options, commit, "--", env=_NO_LOCKS)
