"""Moves a worktree to the branch's present tip, and its work with it."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from loopctl.delivery.contents import records_of
from loopctl.delivery.submodule_copies import changes_in_submodules, follow_pointers
from loopctl.landing.copies import for_worktree
from loopctl.landing.dependencies import make_ready
from loopctl.landing.tip import Tip
from loopctl.loop import copy_transitions
from loopctl.loop.attribution import Bookkeeper, books_of
from loopctl.loop.moved_plan import follow_moved_plan
from loopctl.loop.ownership import take_stock
from loopctl.loop.recording import record
from loopctl.loop.work_files import is_notes
from loopctl.messages.plan import PLAN_PUT_BACK
from loopctl.model.jobs import Assignment, Base, Job, Move
from loopctl.model.loop import Loop
from loopctl.tasks.merging.plans import UnusablePlan, merge_plans
from loopctl.workspace.attributes import ignored_by_git
from loopctl.workspace.git import git, join_names, split_names
from loopctl.workspace.git_trees import GITLINK, REGULAR, Edits, Entry, merge_texts
from loopctl.workspace.head import OWN_ACTION, read_head
from loopctl.workspace.ignores import Ignores
from loopctl.workspace.merging import BOTH_CHANGED, has_markers, merge_trees
from loopctl.workspace.overwriting import overwrite
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

_MOST_SUBJECTS = 20
_WRITTEN_BY_PEOPLE = (".md", ".yaml", ".gitignore")


def put_on_tip(store: Store, copy: Loop, tip: Tip, job: Job) -> Loop:
    """Return the worktree's copy of the loop, made anew, with the job's work on the tip and not committed.

    Whatever an earlier job left in the files goes, and the agent's own commits are undone.
    """
    copy = take_stock(store, copy).unobstructed().loop
    assignment = _assignment_of(copy)
    copy = follow_moved_plan(store, copy) if assignment.job == job.id else copy
    move = plan_move(store, copy, tip, keeps_work=assignment.job == job.id)
    copy = record(store, copy, copy_transitions.change_assignment, move=move)
    copy, failure = make_ready(store, finish_move(store, copy), tip.loop, move)
    copy = finish_move(store, copy)
    keeper = Bookkeeper(store.project, books_of(tip.loop), _assignment_of(copy).base.tree)
    keeper.enter_users_edits(tip.loop.work.settled_tree)
    # It did as it was asked, and only the next landing has brought a new conflict.
    is_excused = job.memory.had_conflict and bool(move.conflicts) and not _marked(store, move)
    copy = record(store, copy, copy_transitions.change_assignment, refusal=failure) if failure else copy
    loop = for_worktree(tip.loop, copy)
    return record(store, copy, copy_transitions.copy_again, loop, job, keeper.books, is_excused=is_excused)


def finish_move(store: Store, copy: Loop) -> Loop:
    """Change the worktree as the recorded move says, if there is one. That can be repeated after a kill."""
    assignment, root = _assignment_of(copy), store.project.root
    if not (move := assignment.move):
        return copy
    snapshots, was, commit = Snapshots(store.project), assignment.base.commit, move.base.commit
    git(root, "update-ref", "--no-deref", "-m", f"{OWN_ACTION}: move to the tip", "HEAD", commit)
    git(root, "read-tree", "--reset", commit)
    edits: Edits = {path: new for path, (_, new) in snapshots.delta(move.before, move.after).items()}
    overwrite(root, snapshots, edits | {path: Entry(REGULAR, blob) for path, blob in move.unseen.items()})
    for flag, is_tracked in (("--add", True), ("--force-remove", False)):
        if paths := [path for path, wanted in move.tracking.items() if wanted == is_tracked]:
            git(root, "update-index", "--remove", flag, "-z", "--stdin", stdin=join_names(paths))
    follow_pointers(Path(assignment.origin), root, was, commit, snapshots.delta(move.base.tree, move.after))
    arrivals: list[str] = []
    if was != commit:
        log = git(root, "log", f"-{_MOST_SUBJECTS}", "--no-show-signature", "--format=%s", f"{was}..{commit}")
        arrivals = log.decode(errors="replace").splitlines()
    return record(store, copy, copy_transitions.arrive, move, read_head(root)[0], tuple(reversed(arrivals)))


def _assignment_of(copy: Loop) -> Assignment:
    assert copy.host.assignment
    return copy.host.assignment


def plan_move(store: Store, copy: Loop, tip: Tip, *, keeps_work: bool) -> Move:
    """Work out the worktree's next files. Nothing changes but the store of snapshots."""
    assert copy.host.run
    snapshots, assignment, now = Snapshots(store.project), _assignment_of(copy), copy.host.run.left_tree
    old, ignores = assignment.base, Ignores(copy.terms.scope.ignore)
    unseen = {path: blob for path, blob in tip.steering.items() if ignores.covers(path)}
    base = Base(commit=tip.commit, tree=tree_at(store, old, tip, unseen), steering=tip.steering)
    if not keeps_work:
        return Move(base=base, before=now, after=base.tree, unseen=unseen)
    paths, files = _worked_on(store, copy), snapshots.listing(now)
    # These are changed by every task, so their changes are put together and never conflict.
    records = records_of(copy) & (old.steering.keys() | paths)
    agenda, refusal = copy.results.standing.agenda, ""
    tracker = {path for path in paths if agenda and agenda.is_shared and "/.beads/" in f"/{path}"}
    # What bd exports is made anew from its database, in the user's folder.
    paths -= {path for path in tracker if not path.endswith(_WRITTEN_BY_PEOPLE)}
    plan_paths = _plan_paths(copy, tip) if agenda and records.intersection(agenda.paths) else ()
    records.update(plan_paths)
    shared = {path for path in paths | records if path in records or path in tracker or is_notes(path)}
    # No snapshot shows what a job has added to an ignored `.env`.
    shared |= unseen.keys() & tip.loop.secrets
    work = snapshots.overlaid(old.tree, now, paths - shared)
    merge, edits = merge_trees(snapshots, old.tree, base.tree, work), Edits()
    contents = {path: _put_together(store, path, old, base) for path in shared.difference(plan_paths)}
    if agenda and plan_paths:
        path, content, refusal = _merged_plan(store, plan_paths, old, base, agenda.tag)
        contents |= dict.fromkeys(plan_paths) | {path: content}
    for path, content in contents.items():
        if path in unseen and content is not None:
            unseen[path] = snapshots.store(content)
        elif not ignores.covers(path):
            mode = files[path].mode if path in files else REGULAR
            edits[path] = None if content is None else Entry(mode, snapshots.store(content))
    after = snapshots.edited(merge.tree, edits)
    merged = snapshots.listing(after) if assignment.conflicts else {}
    earlier = {
        path: how
        for path, how in assignment.conflicts.items()
        if how != BOTH_CHANGED or has_markers(snapshots.content(merged.get(path)))
    }
    conflicts, tracking = earlier | merge.conflicts, _tracking(Repository(store.project), old.commit, files)
    move = Move(base=base, before=now, after=after, unseen=unseen, tracking=tracking, conflicts=conflicts)
    return move.but(refusal=refusal)


def _tracking(repository: Repository, commit: str, files: Collection[str]) -> dict[str, bool]:
    """Return what `git add --force` and `git rm --cached` have done, which the files do not show."""
    staged = repository.staged(commit)
    forced = split_names(repository.git("ls-files", "-z", "--cached", "--ignored", "--exclude-standard"))
    removed = {path for path, (_, new) in staged.items() if not new and path in files}
    added = {path for path in staged.keys() & forced if not staged[path][0]}
    return dict.fromkeys(added, True) | dict.fromkeys(ignored_by_git(repository.root, removed), False)


def tree_at(store: Store, old: Base, tip: Tip, unseen: dict[str, str]) -> str:
    """Return the snapshot that the worktree has at the tip. What its setup wrote stays."""
    repository, snapshots = Repository(store.project), Snapshots(store.project)
    committed, files = repository.files_of(tip.commit), snapshots.listing(old.tree)
    changed = {*repository.between(old.commit, tip.commit), *(old.steering.keys() - tip.steering)}
    likely = snapshots.listing(tip.loop.work.settled_tree) if changed else {}
    edits: Edits = {
        path: repository.checked_out(path, entry, likely.get(path))
        for path in changed - tip.steering.keys()
        if not ((entry := committed.get(path)) and entry.mode == GITLINK)
    }
    origin = Path(tip.loop.terms.scope.root)
    edits |= changes_in_submodules(snapshots, origin, repository.root, old.commit, tip.commit)
    for path in tip.steering.keys() - unseen.keys():
        edits[path] = Entry(committed[path].mode if path in committed else REGULAR, tip.steering[path])
    return snapshots.edited(old.tree, {p: entry for p, entry in edits.items() if entry != files.get(p)})


def _worked_on(store: Store, copy: Loop) -> set[str]:
    """Return the files with the job's work, committed in the worktree or not. Checks have written others."""
    assert copy.commits
    assert copy.work.head
    committed = Repository(store.project).between(_assignment_of(copy).base.commit, copy.work.head.commit)
    waiting = Snapshots(store.project).delta(copy.commits.tree, copy.commits.work)
    return {*committed, *waiting, *copy.commits.mixed}


class _PlanPaths(NamedTuple):
    """Where each version of the plan is. They differ once it has been moved."""

    given: str
    at_tip: str
    in_work: str


def _plan_paths(copy: Loop, tip: Tip) -> _PlanPaths:
    own, users = copy.results.standing.agenda, tip.loop.results.standing.agenda
    assert own
    assert users
    given = next((path for path in own.paths if path in _assignment_of(copy).base.steering), own.path)
    return _PlanPaths(given, users.path, own.path)


def _merged_plan(store: Store, paths: _PlanPaths, old: Base, new: Base, tag: str) -> tuple[str, bytes, str]:
    """Return the plan's path, its text with both sides' changes, and why the job's were not taken, if so."""
    snapshots, file = Snapshots(store.project), store.project.root / paths.in_work
    base, present = _content(snapshots, old, paths.given), _content(snapshots, new, paths.at_tip)
    path = paths.at_tip if paths.in_work == paths.given else paths.in_work
    try:
        if not file.is_file():
            raise UnusablePlan("It was removed.")
        return path, merge_plans(path, base, present, file.read_bytes(), tag), ""
    except UnusablePlan as why:
        return paths.at_tip, present, PLAN_PUT_BACK.format(path=paths.at_tip, why=why)


def _put_together(store: Store, path: str, old: Base, new: Base) -> bytes | None:
    """Return a file of notes with both sides' changes, or None if the job has removed it."""
    snapshots, file = Snapshots(store.project), store.project.root / path
    base, present = _content(snapshots, old, path), _content(snapshots, new, path)
    if not file.is_file():
        return None if base == present else present
    return merge_texts(base, present, work := file.read_bytes(), "--union")[0] or work


def _content(snapshots: Snapshots, base: Base, path: str) -> bytes:
    blob = base.steering.get(path)
    return snapshots.read(blob) if blob else snapshots.content(snapshots.listing(base.tree).get(path))


def _marked(store: Store, move: Move) -> bool:
    """Tell whether the agent has left the markers of an earlier conflict."""
    snapshots = Snapshots(store.project)
    files = snapshots.listing(move.before)
    return any(has_markers(snapshots.content(files.get(path))) for path in move.conflicts)
