"""Reads a range of the user's repository, and writes nothing to it."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Generator, Mapping, Sequence
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from loopctl.errors import LoopctlError, UsageError
from loopctl.history.changes import LISTING, Change, changes_in
from loopctl.history.withheld import withheld_files
from loopctl.review.diffs import LARGEST_TEXT, Diff, diff_of
from loopctl.review.wording import listed
from loopctl.secrets.tokens import mask_secrets
from loopctl.workspace.file_names import is_finder_file
from loopctl.workspace.git import git, join_names, split_names, try_git
from loopctl.workspace.git_trees import Entry

# Left as the user has them, these would write into .git, run a hook, or refuse a file.
_SETTINGS = ("core.splitIndex=false", f"core.hooksPath={os.devnull}", "core.safecrlf=false")
_CHUNK = 1 << 20


@contextlib.contextmanager
def open_range(root: Path, revisions: str | None) -> Generator[tuple[Diff, list[str]]]:
    """Yield the diff, and what is missing from it. With no revisions, the uncommitted work."""
    old, new = _ends(root, revisions)
    with tempfile.TemporaryDirectory(prefix="loopctl-review-") as scratch:
        env: dict[str, str] = {}
        caveats: list[str] = []
        if new is None:
            env = _scratch_repository(root, Path(scratch))
            new, caveats = _working_tree(root, env)
        listing = git(root, "diff-tree", "-r", "-M", *LISTING, old, new, env=env)
        names = split_names(git(root, "ls-tree", "-r", "-z", "--full-tree", new, env=env))
        rows = (row.partition("\t") for row in names)
        entries = {path: Entry(head[:6], head.rpartition(" ")[2]) for head, _, path in rows}
        changes = changes_in(listing)
        if revisions is None and not caveats:
            caveats = _out_of_sight(root, changes)
        with _blobs(root, env) as read:
            yield diff_of(changes, entries, read, withheld_files(root, changes, {}, entries)), caveats


def _out_of_sight(root: Path, changes: Sequence[Change]) -> list[str]:
    """Say what `git status` lists, and a comparison of the working tree's files with HEAD cannot show."""
    flags = ("--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=none")
    rows = split_names(try_git(root, "--no-optional-locks", "status", *flags).stdout)
    seen = {path for change in changes for path in (change.path, change.old_path)}
    paths = listed([row[3:] for row in rows if row[3:] not in seen])
    caveat = f"Changes that are only in the index, or inside a submodule, are left out: {paths}."
    return [caveat] if paths else []


def _ends(root: Path, revisions: str | None) -> tuple[str, str | None]:
    """Return the older tree and the newer, which is None for the working tree."""
    if revisions is None:
        head = _object(root, "HEAD", "tree")
        return head or _line(git(root, "hash-object", "-t", "tree", "--stdin")), None
    dots = next((dots for dots in ("...", "..") if dots in revisions), None)
    if dots is None:
        return _required(root, revisions, "tree"), None
    base, head = (name or "HEAD" for name in revisions.split(dots, 1))
    if dots == "..":
        return _required(root, base, "tree"), _required(root, head, "tree")
    commits = [_required(root, name, "commit") for name in (base, head)]
    if not (fork := _line(try_git(root, "merge-base", *commits).stdout)):
        remedy = f"Fetch more history, or use {base}..{head}."
        raise LoopctlError(f"{base} and {head} have no common ancestor. {remedy}")
    return fork, commits[1]


def _required(root: Path, name: str, kind: str) -> str:
    if found := _object(root, name, kind):
        return found
    if not _object(root, "HEAD", "commit"):
        raise UsageError("this branch has no commit yet. Leave the range out to review the files.")
    remedy = "Give BASE, BASE..HEAD or BASE...HEAD"
    if _line(git(root, "rev-parse", "--is-shallow-repository")) == "true":
        remedy = "This clone is shallow: `git fetch --unshallow` gets the rest"
    raise UsageError(f"git knows no revision {mask_secrets(name)[:200]!r}. {remedy}.")


def _object(root: Path, name: str, kind: str) -> str:
    # In two steps, because a suffix would become part of a name such as `:/text`.
    for suffix in ("", f"^{{{kind}}}"):
        if not name or name.startswith(("-", "^")):
            return ""
        found = try_git(root, "rev-parse", "--verify", "--quiet", name + suffix)
        name = "" if found.returncode else _line(found.stdout)
    return name


def _scratch_repository(root: Path, scratch: Path) -> dict[str, str]:
    """Return variables under which git has a copy of the index, and keeps new objects apart."""
    index, objects = (root / _line(git(root, "rev-parse", "--git-path", n)) for n in ("index", "objects"))
    with contextlib.suppress(FileNotFoundError):
        # With its time stamp, by which git knows which entries it cannot trust.
        shutil.copy2(index, scratch / "index")
    (scratch / "objects/info").mkdir(parents=True)
    (scratch / "theirs").symlink_to(objects)
    (scratch / "objects/info/alternates").write_text("../theirs\n")
    return {"GIT_INDEX_FILE": str(scratch / "index"), "GIT_OBJECT_DIRECTORY": str(scratch / "objects")}


def _working_tree(root: Path, env: Mapping[str, str]) -> tuple[str, list[str]]:
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    new = split_names(try_git(root, "ls-files", "-z", "--others", "--exclude-standard", env=env).stdout)
    adding = try_git(root, *settings, "add", "--all", "--ignore-errors", env=env)
    said = [line for line in os.fsdecode(adding.stderr).splitlines() if not line.startswith("hint")]
    errors = [line for line in said if line.startswith(("error", "fatal"))]
    cause = " ".join(errors[:3] or said[:6]) or f"exit code {adding.returncode}"
    if adding.returncode > 1:
        raise LoopctlError(f"git cannot read the working tree ({cause}). Put that right, and retry.")
    caveats = [f"Files that git could not read are left out ({cause})."] if adding.returncode else []
    if finders := join_names(filter(is_finder_file, new)):
        git(root, *settings, "update-index", "--force-remove", "-z", "--stdin", stdin=finders, env=env)
    return _line(git(root, *settings, "write-tree", env=env)), caveats


@contextlib.contextmanager
def _blobs(root: Path, env: Mapping[str, str]) -> Generator[Callable[[str], bytes | None]]:
    """Yield a reader of blobs. One process serves all, as they become known only by following imports."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or "CONFIG" in k}
    command, env = ["git", "cat-file", "--batch"], {**inherited, **env}
    with Popen(command, cwd=root, env=env, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as process:

        def read(blob: str) -> bytes | None:
            assert process.stdin
            assert process.stdout
            os.write(process.stdin.fileno(), f"{blob}\n".encode())
            header = process.stdout.readline().split()
            if len(header) != 3:
                raise LoopctlError(f"git cannot read the object {blob}. Run `git fsck`, or fetch it again.")
            if (size := int(header[2])) <= LARGEST_TEXT:
                return process.stdout.read(size + 1)[:-1]
            for left in range(size + 1, 0, -_CHUNK):
                process.stdout.read(min(left, _CHUNK))
            return None

        yield read


def _line(output: bytes) -> str:
    return os.fsdecode(output.removesuffix(b"\n"))
