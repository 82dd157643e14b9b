"""Works out what the next commit must hold: the accepted work, and nothing that is private or the user's."""

import os
from dataclasses import dataclass, field

from loopctl.delivery.privacy import Privacy
from loopctl.delivery.submodules import nested_repository, pointer_for
from loopctl.errors import LoopctlError
from loopctl.loop.ownership import is_written_by_tools
from loopctl.loop.planning import plan_path
from loopctl.messages.plan import DECISIONS
from loopctl.model.loop import Loop
from loopctl.workspace.attributes import attribute_of, ignored_by_git
from loopctl.workspace.file_names import is_finder_file
from loopctl.workspace.git_trees import GITLINK, REGULAR, Conflict, Edits, Entry
from loopctl.workspace.ignored_files import is_by_product
from loopctl.workspace.manifests import names_dependencies
from loopctl.workspace.paths import parents_of
from loopctl.workspace.project import Project
from loopctl.workspace.relocation import ORIGIN
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import LARGEST_FILE, Snapshots

_MIXED = "it also holds changes of yours that are not committed. Commit it yourself."
_UNSAVED = f"it is over {LARGEST_FILE >> 20} MB, or cannot be read. Commit it yourself, or remove it."
_IGNORED = "git ignores it. Take it out of .gitignore, or remove it."
_OVERWRITTEN = "The agent overwrote changes that you had not committed. `loopctl checkpoint list` has them."


@dataclass
class Contents:
    tree: str = ""
    missing: dict[str, str] = field(default_factory=dict[str, str])
    """The files whose accepted work cannot go in, each with the reason and the remedy."""
    cautions: dict[str, str] = field(default_factory=dict[str, str])


def records_of(loop: Loop) -> set[str]:
    """Return the plan and the answers, which are committed whole, whoever changed them."""
    names = (loop.terms.criteria.plan, loop.terms.criteria.draft, loop.terms.criteria.plan and DECISIONS)
    former = agenda.former_paths if (agenda := loop.results.standing.agenda) else ()
    return {plan_path(loop.terms.scope, name) for name in names if name}.union(former)


def contents_of(project: Project, loop: Loop) -> Contents:
    """Build the commit's tree, once stock has been taken. Nothing changes but git's store of objects."""
    return _Sorter(project, loop).sort()


class _LeftOut(Exception):
    """A file's accepted work cannot be committed, for the reason given."""


class _Sorter:
    def __init__(self, project: Project, loop: Loop) -> None:
        assert loop.host.run
        assert loop.commits
        assert loop.work.head
        self._loop, self._commits, self._root = loop, loop.commits, project.root
        self._is_worktree = ORIGIN in loop.host.run.environment
        self._head = loop.work.head.commit
        self._repository, self._snapshots = Repository(project), Snapshots(project)
        self._base_tree = self._repository.tree_of(loop.commits.head)
        self._base = self._repository.listing(self._base_tree)
        self._now = self._snapshots.listing(loop.host.run.left_tree)
        self._settled = self._snapshots.listing(loop.work.settled_tree)
        self._privacy, self._result = Privacy(project, loop), Contents()

    def sort(self) -> Contents:
        commits, records = self._commits, records_of(self._loop)
        work = self._snapshots.delta(commits.tree, commits.accepted)
        under_way = self._snapshots.delta(commits.accepted, commits.work)
        work |= {p: (None, self._now.get(p)) for p in commits.mixed if p not in work and p not in under_way}
        work |= {path: (None, self._settled[path]) for path in records & self._settled.keys()}
        if agenda := self._loop.results.standing.agenda:
            # Whoever moved the plan, the commit must not have it twice.
            work |= dict.fromkeys(
                (self._base.keys() & agenda.former_paths) - self._settled.keys(), (None, None)
            )
        edits = self._agents_own(work.keys() | records) | self._untracked()
        ignored = ignored_by_git(self._root, work.keys() - self._base.keys())
        moved_drafts = {old.blob for p, (old, new) in work.items() if old and not new and p not in self._base}
        folders, nested = parents_of(self._base), dict[str, list[str]]()
        for path, (old, new) in work.items():
            try:
                if folder := nested_repository(self._root, path, self._base, folders):
                    nested.setdefault(folder, []).append(path)
                elif not self._stays_out(path, old, new, is_ignored=path in ignored):
                    if new and not old and path not in records and new.blob in moved_drafts:
                        raise _LeftOut(_MIXED)
                    # The agent's change to a lock file builds on what the worktree's setup wrote there.
                    is_whole = path in records or (self._is_worktree and names_dependencies([path]))
                    edits[path] = self._entry(path, old, new, is_whole=is_whole)
            except _LeftOut as why:
                self._result.missing[path] = str(why)
        for folder, paths in nested.items():
            try:
                edits[folder] = pointer_for(self._root, folder, paths, self._base.get(folder))
            except LoopctlError as why:
                self._result.missing |= dict.fromkeys(paths, str(why))
        self._result.tree = self._repository.edited(self._base_tree, edits)
        return self._result

    def _stays_out(self, path: str, old: Entry | None, new: Entry | None, *, is_ignored: bool) -> bool:
        """Tell whether the file is no work at all. Raises _LeftOut for work that git will not take."""
        if new is None or path in self._base:
            return False
        if what := self._privacy.kind_of_file(path, self._snapshots.content(new)):
            self._result.cautions[path] = f"It is {what}, so it stays out of commits."
            return True
        is_by_tools = (is_ignored or old) and is_written_by_tools(self._loop, path)
        if is_by_tools or (is_ignored and is_by_product(path)):
            return True
        if original := self._privacy.original_of(new.blob):
            raise _LeftOut(
                f"it is a copy of {original}, which git ignores. Commit it yourself, or remove it."
            )
        if is_ignored:
            raise _LeftOut(_IGNORED)
        return False

    def _entry(self, path: str, old: Entry | None, new: Entry | None, *, is_whole: bool) -> Entry | None:
        """Return the committed file with the agent's change, from `old` to `new`, and no other."""
        repository, base = self._repository, self._base.get(path)
        if path in self._commits.mixed and not is_whole:
            if repository.is_unchanged(path, self._now.get(path), base):
                return base
            raise _LeftOut(_MIXED)
        if new is None and path not in self._now and self._may_exist(path):
            raise _LeftOut("it is out of loopctl's sight, and may not have been deleted. Commit it yourself.")
        if new and new.mode == GITLINK:
            return self._large(path, old, new, base)
        if what := self._privacy.secret_in(path, self._snapshots.content(new), base):
            raise _LeftOut(f"it has what looks like {what}. Take that out, and commit it yourself.")
        after = repository.stored(path, new, base, was=old)
        was_unsaved = old and old.mode == GITLINK
        if is_whole or was_unsaved or (before := repository.stored(path, old, base)) == base:
            return after
        try:
            # If the user's changes are still in the file, adding them to it changes nothing.
            if repository.merged(base, after, before) != after:
                self._result.cautions[path] = _OVERWRITTEN
            return repository.merged(before, base, after)
        except Conflict:
            if after != base:
                self._result.cautions.pop(path, None)
                raise _LeftOut(_MIXED) from None
            return base

    def _large(self, path: str, old: Entry | None, new: Entry, base: Entry | None) -> Entry:
        """Store a huge file, but only under LFS or if it was huge before: history keeps it for ever."""
        repository = self._repository
        wants_lfs = attribute_of(self._root, "filter", [path]).get(path) == "lfs"
        is_lfs = wants_lfs and repository.setting("filter.lfs.clean")
        if old and old.mode != GITLINK and not repository.is_unchanged(path, old, base):
            raise _LeftOut(_MIXED)
        is_usual = is_lfs or (base and old and old.mode == GITLINK)
        if not is_usual or self._now.get(path) != new or not os.access(self._root / path, os.R_OK):
            raise _LeftOut(_UNSAVED)
        blob = repository.git("hash-object", "-w", "--", path).decode().strip()
        return Entry(base.mode if base else REGULAR, blob)

    def _agents_own(self, decided: set[str]) -> Edits:
        """Return what stays of the agent's own commits, outside the files that accepted work decides."""
        kept: Edits = {}
        for path, (old, new) in self._repository.between(self._commits.head, self._head).items():
            settled = self._settled.get(path)
            is_litter = not old and is_finder_file(path)
            if path in decided or is_litter or (new and self._privacy.leak_in(path, old, new)):
                continue
            is_unseen = not settled and path not in self._now and os.path.lexists(self._root / path)
            if is_unseen or self._repository.is_unchanged(path, settled, new):
                kept[path] = new
        return kept

    def _untracked(self) -> Edits:
        """Return the files that the agent has taken out of the index and had git ignore."""
        staged = self._loop.host.run.found.staged if self._loop.host.run and self._loop.host.run.found else {}
        removed = {path for path, (_, new) in self._repository.staged(self._commits.head).items() if not new}
        return dict.fromkeys(ignored_by_git(self._root, (removed & self._settled.keys()) - staged.keys()))

    def _may_exist(self, path: str) -> bool:
        try:
            os.lstat(file := self._root / path)
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:
            return True
        # A folder or a link to one may have taken its place, and where case is ignored, another spelling.
        is_replaced = file.is_dir() or file.parent.resolve() != file.parent
        return not is_replaced and path.casefold() not in map(str.casefold, self._now)
