"""Brings out of a job's worktree the files that it has written and that no commit holds, such as `.env`."""

import os
import shutil
from pathlib import Path

from loopctl.delivery.contents import records_of
from loopctl.model.jobs import Landing
from loopctl.model.loop import Loop
from loopctl.secrets.files import holds_credentials
from loopctl.workspace.ignored_files import is_by_product
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import blob_name
from loopctl.workspace.store import Store

_IGNORED = "It is new and git ignores it, so no clone has it."


def bring_left_out(store: Store, loop: Loop, copy: Loop, landing: Landing) -> tuple[dict[str, str], set[str]]:
    """Copy them to the user's folder, or into the loop's where the user has a file of that name.

    Return what to tell the user of each, and the credentials among them that the other jobs will need.
    """
    assert copy.host.run
    root, worktree = store.project.root, Path(copy.terms.scope.root)
    new = {*copy.results.cautions, *landing.secrets, *copy.host.run.new_ignored}
    changed = (p for p in copy.results.ignored_changes if (root / p).is_file() and not is_by_product(p))
    committed = Repository(store.project).files_of(landing.commit)
    cautions, secrets = dict[str, str](), set[str]()
    for path in sorted(new.union(changed).difference(committed, records_of(copy))):
        given, source = landing.secrets.get(path), worktree / path
        if (made := blob_name(source)) in ("", given):
            continue
        theirs = blob_name(root / path)
        if theirs == made or (theirs in ("", given) and _copied(source, root / path)):
            cautions[path] = copy.results.cautions.get(path) or _IGNORED
            secrets.update([path] * (path in copy.results.cautions or holds_credentials(path)))
        elif _copied(source, aside := store.folder(loop.id) / "kept" / worktree.name / path):
            cautions[path] = (
                f"A job wrote it, and no commit holds it. Yours is unchanged. Its own is {aside}."
            )
    return cautions, secrets


def _copied(source: Path, target: Path) -> bool:
    """Copy a file in one step, and tell whether that could be done."""
    scratch = target.with_name(f".{target.name}.loopctl")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, scratch, follow_symlinks=False)
        scratch.replace(target)
    except OSError:
        if os.path.lexists(scratch):
            scratch.unlink()
        return False
    return True
