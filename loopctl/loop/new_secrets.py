"""Finds credentials that the work has put into files, whatever the criteria and whichever tool wrote them."""

import hashlib
from collections.abc import Callable, Iterator

from loopctl.model.findings import SECRETS, Finding, flatten
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Measured
from loopctl.secrets.files import holds_credentials
from loopctl.secrets.tokens import find_secrets
from loopctl.workspace.attributes import ignored_by_git, private_paths
from loopctl.workspace.head import is_repository
from loopctl.workspace.ignored_files import original_of, secret_values_of
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.text import decode


def find_new_secrets(project: Project, loop: Loop, tree: str) -> Measured:
    """Search the snapshot's unaccepted changes. Files that no commit shows in the clear are passed over."""
    snapshots = Snapshots(project)
    delta = snapshots.delta(loop.work.settled_tree if loop.host.run else loop.start.tree, tree)
    if not loop.host.run:
        still_open = {f.path for f in flatten(loop.results.standing.ledger.open) if f.source == SECRETS}
        watched = still_open.union(snapshots.delta(loop.work.tree, tree))
        delta = {path: delta[path] for path in delta.keys() & watched}

    def was_there(value: str) -> bool:
        if loop.start.head is None:
            return snapshots.has_text(loop.start.tree, value)
        return bool(commit := loop.start.head.commit) and Repository(project).has_text(commit, value)

    findings: list[Finding] = []
    values = secret_values_of(project, loop) if delta else set[str]()
    for path, (old, new) in delta.items():
        if not (content := snapshots.content(new)):
            continue
        if holds_credentials(path, content) and not _is_committed(project, loop, path):
            continue
        for kind, value, line in added_secrets(snapshots.content(old), content, values, was_there):
            secret = value.encode(errors="replace")
            if is_repository(project.root) and Repository(project).conceals(path, content, secret):
                continue
            message = (
                f"This looks like {kind}, and must not be committed. Read it from the environment instead. "
                "In a test or an example, use a value that has EXAMPLE or FAKE in it."
            )
            found = Finding(kind="security", source=SECRETS, rule="new-secret", message=message)
            findings.append(found.but(path=path, line=line, subject=hashlib.sha256(secret).hexdigest()[:8]))
    private = ignored_by_git(project.root, {finding.path for finding in findings})
    # With no kinds, it does not stand in for the security rules where those were asked for.
    return Measured(source=SECRETS, kinds=(), findings=tuple(f for f in findings if f.path not in private))


def private_changes(project: Project, loop: Loop, tree: str) -> set[str]:
    """Return the files changed since the start that git ignores or encrypts, or that copy an ignored one."""
    delta = Snapshots(project).delta(loop.start.tree, tree)
    original = original_of(project, loop) if delta else str
    copies = {path for path, (_, new) in delta.items() if new and original(new.blob)}
    return private_paths(project.root, delta) | copies


def added_secrets(
    before: bytes, after: bytes, local_values: set[str], was_there: Callable[[str], bool]
) -> Iterator[tuple[str, str, int]]:
    """Yield the kind, value and line of each credential that a file has gained and that is new."""
    if "\0" in (text := decode(after)):
        return
    found = {value: "a value from a local credentials file" for value in local_values if value in text}
    found |= {secret.value: secret.kind for secret in find_secrets(text)}
    earlier = decode(before) if found else ""
    for value, kind in found.items():
        if value not in earlier and not was_there(value):
            yield kind, value, text.count("\n", 0, text.index(value)) + 1


def _is_committed(project: Project, loop: Loop, path: str) -> bool:
    head = loop.start.head
    return bool(head and head.commit and Repository(project).git("ls-tree", head.commit, "--", f"./{path}"))
