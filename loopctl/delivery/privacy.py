"""Tells what must reach no commit: credentials, the user's ignored files, and loopctl's own log."""

from loopctl.loop.new_secrets import added_secrets
from loopctl.model.loop import Loop
from loopctl.secrets.files import holds_credentials
from loopctl.secrets.tokens import find_secrets
from loopctl.workspace.git_trees import Entry
from loopctl.workspace.ignored_files import is_among, original_of, secret_values_of
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots


class Privacy:
    """Each question is answered with what the private thing is, or with nothing."""

    def __init__(self, project: Project, loop: Loop) -> None:
        self._loop, self._root = loop, project.root
        self._repository, self._snapshots = Repository(project), Snapshots(project)
        self._ignored = self._snapshots.listing(loop.start.ignored_tree)
        self._values = secret_values_of(project, loop)
        self.original_of = original_of(project, loop)

    def kind_of_file(self, path: str, content: bytes) -> str:
        """Say what is private about a file that is new to the repository."""
        if path in self._loop.terms.scope.ignore.outputs:
            return "loopctl's own output"
        if is_among(self._ignored, path):
            return "a file of yours that git ignored"
        if holds_credentials(path, content) and not self._repository.conceals(path, content, content):
            return "a file of credentials"
        return ""

    def secret_in(self, path: str, content: bytes, earlier: Entry | None) -> str:
        """Name the secret in a file's new content. `earlier` is its committed version."""
        start = self._loop.start.head.commit if self._loop.start.head else ""

        def was_there(value: str) -> bool:
            is_old = value.encode(errors="replace") in self._repository.content(earlier)
            return is_old or bool(start and self._repository.has_text(start, value))

        for kind, value, _ in added_secrets(b"", content, self._values, was_there):
            if not self._repository.conceals(path, content, value.encode(errors="replace")):
                return kind
        return ""

    def leak_in(self, path: str, old: Entry | None, new: Entry) -> str:
        """Say what is private in a change that has been committed."""
        content = self._repository.content(new)
        if not old and (original := self.original_of(new.blob)):
            return f"a copy of {original}, which git ignores"
        return (not old and self.kind_of_file(path, content)) or self.secret_in(path, content, old)

    def leak_in_commit(self, commit: str) -> str:
        details = self._repository.git("log", "-1", "--no-show-signature", "--format=%P%n%B", commit)
        parents, _, message = details.decode(errors="replace").partition("\n")
        if secrets := find_secrets(message):
            return f"{secrets[0].kind} in its message"
        if " " in parents:
            return ""
        for path, (old, new) in self._repository.between(parents, commit).items():
            if new and (what := self.leak_in(path, old, new)):
                return f"{what} ({path})"
        return ""
