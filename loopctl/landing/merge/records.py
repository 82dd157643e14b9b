"""The plan and the answers: as the worktree was given them, and as the user has them now."""

from loopctl.delivery.contents import records_of
from loopctl.errors import LoopctlError
from loopctl.landing.merge.origin import change_origin, read_origin
from loopctl.landing.merge.source import Source
from loopctl.tasks.formats import open_file_plan
from loopctl.tasks.merging.plans import UnusablePlan, merge_plans
from loopctl.workspace.attributes import ignored_by_git
from loopctl.workspace.git_trees import REGULAR, merge_texts
from loopctl.workspace.repository import Repository
from loopctl.workspace.revert import replace_file
from loopctl.workspace.snapshots import Snapshots, blob_name

Blobs = dict[str, str]
"""A blob of the worktree's snapshots for each path."""


class Records:
    def __init__(self, source: Source) -> None:
        self._source, self._snapshots = source, Snapshots(source.project)
        self._repository = Repository(source.project)
        self.paths = {path for loop in source.loops for path in records_of(loop) if path[:3] != "../"}

    def on_disk(self) -> Blobs:
        """Read those that are in the user's folder. Raises LoopctlError if the plan could take no ticks."""
        files = {path: self._source.users.root / path for path in self.paths}
        plain = {path: file for path, file in files.items() if file.is_file() and not file.is_symlink()}
        if (agenda := self._source.loop.results.standing.agenda) and agenda.path in plain:
            open_file_plan(self._source.users.root, agenda.path, agenda.tag).parse(
                plain[agenda.path].read_bytes()
            )
        return {path: self._snapshots.store(file.read_bytes()) for path, file in plain.items()}

    def unchanged(self, on_disk: Blobs) -> list[str]:
        return [path for path, blob in on_disk.items() if blob_name(self._source.users.root / path) == blob]

    def versions(self, base: str, commit: str, tip: str, on_disk: Blobs) -> tuple[Blobs, Blobs]:
        """Return those that changed from `base` to `commit`: as they were before that, and as they are."""
        given, present = Blobs(), Blobs()
        for path in self.paths.intersection(self._repository.between(base, commit)):
            given[path] = self._committed_since(self._source.start, base, path) or self._at_start(path)
            present[path] = on_disk.get(path) or self._committed_since(base, tip, path) or given[path]
        return given, present

    def carry_ignored(self) -> None:
        """Bring the ticks of a plan that git ignores to the user's, since no commit does."""
        source, snapshots, loop = self._source, self._snapshots, self._source.loop
        if loop.host.run and loop.host.run.unfinished:
            return
        agenda = loop.results.standing.agenda
        for path in ignored_by_git(source.project.root, self.paths):
            if not (own := source.project.root / path).is_file():
                continue
            carried, file = read_origin(source.project).carried, source.users.root / path
            before = carried[path] if snapshots.has(carried.get(path, "none")) else self._at_start(path)
            given, work = snapshots.read(before), own.read_bytes()
            versions = given, file.read_bytes() if file.is_file() else given, work
            is_plan, tag = agenda and agenda.path == path, agenda.tag if agenda else ""
            try:
                content = (
                    merge_plans(path, *versions, tag) if is_plan else merge_texts(*versions, "--union")[0]
                )
            except UnusablePlan as why:
                raise LoopctlError(f"the commits have landed, and the ticks in {own} not: {why}") from why
            if content and content != versions[1]:
                file.parent.mkdir(parents=True, exist_ok=True)
                replace_file(file, REGULAR, content, (file if file.is_file() else own).stat().st_mode)
            change_origin(source.project, carried=carried | {path: snapshots.store(work)})

    def _committed_since(self, old: str, new: str, path: str) -> str:
        entry = self._repository.between(old, new).get(path, (None, None))[1]
        return saved.blob if (saved := self._repository.checked_out(path, entry, None)) else ""

    def _at_start(self, path: str) -> str:
        """Return it as it came to the worktree, committed or not."""
        start = self._source.loops[0].start
        for tree in self._snapshots.present([start.tree, start.ignored_tree or start.tree]):
            if entry := self._snapshots.entries(tree).get(path):
                return entry.blob
        return self._committed_since("", self._source.start, path) or self._snapshots.store(b"")
