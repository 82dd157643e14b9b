"""A new run takes over what the last one left unaccepted. As a baseline, that work would pass unjudged."""

from collections import Counter

from loopctl.judge.decision import counted, owed_findings
from loopctl.judge.ledger import compare
from loopctl.loop.planning import plan_of, read_tasks
from loopctl.model.findings import by_file, flatten
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Unavailable
from loopctl.workspace.head import head_of
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store


def left_work(store: Store, last: Loop | None) -> bool:
    """Cancelling the loop, or committing since, says that the files are the user's to keep."""
    if not last or not last.run or last.criteria.draft or last.state in ("running", "complete", "cancelled"):
        return False
    is_under_way = last.commits is not None and last.commits.work != last.commits.accepted
    has_work = bool(last.run.unfinished or last.standing.debt or is_under_way)
    return has_work and (not last.run.left_tree or last.run.left_head == head_of(store.project.root))


def withdraw_unjudged_ticks(last: Loop) -> None:
    agenda, tasks = last.standing.agenda, read_tasks(last)
    if agenda and last.run and last.run.unfinished and not isinstance(tasks, Unavailable):
        ticked = (
            (agenda.entries.get(number), task) for number, task in agenda.follow(tasks).items() if task.done
        )
        plan_of(last).untick(
            [task for entry, task in ticked if entry and entry.is_open and not entry.is_manual]
        )


def with_answers(loop: Loop, last: Loop | None) -> Loop:
    old, new = last.standing.agenda if last else None, loop.standing.agenda
    if not old or not new or old.path != new.path:
        return loop
    answered = {entry.task.name for entry in old.entries.values() if entry.released}
    for number in (number for number, entry in new.entries.items() if entry.task.name in answered):
        new = new.changed(number, released=True)
    return loop.but(standing=loop.standing.but(agenda=new))


def with_undelivered(loop: Loop, last: Loop | None) -> Loop:
    """Take over accepted work that is not committed or pushed, which would otherwise pass for the user's."""
    if not (last and last.commits and loop.commits and last.undelivered):
        return loop
    note = f"It also delivers the work that loop {last.id} could not."
    loop = _with_books_of(loop, last).but(notes=(*loop.notes, note))
    return loop.with_commits(lambda commits: commits.but(work=commits.accepted))


def _with_books_of(loop: Loop, last: Loop) -> Loop:
    if not (old := last.commits):
        return loop
    return loop.with_commits(
        lambda new: old.but(
            push=new.push,
            subject=new.subject,
            repairs=(),
            broken_clone="",
            unpushed=old.unpushed if new.push else "",
        )
    )


def with_work(store: Store, loop: Loop, last: Loop) -> Loop:
    assert last.run
    snapshots = Snapshots(store.project)
    settled, _ = snapshots.carried(last.settled_tree, snapshots.delta(last.run.left_tree, loop.tree))
    if settled == loop.tree and not last.standing.debt:
        return loop
    note = f"It takes over the work that loop {last.id} left unaccepted, and judges that too."
    loop = loop.but(start_tree=settled, settled_tree=settled, best_tree=settled, notes=(*loop.notes, note))
    loop = loop.with_run(unfinished=last.run.unfinished, history=last.run.history)
    if loop.commits and not last.commits:
        loop = loop.with_commits(lambda commits: commits.but(tree=settled, accepted=settled))
    else:
        loop = _with_books_of(loop, last)
    if (last.scope.folder, last.criteria.flags) != (loop.scope.folder, loop.criteria.flags):
        return loop
    owed, ledger = set(owed_findings(last.criteria, last.standing)), loop.standing.ledger
    sound = (finding for finding in flatten(last.standing.ledger.open) if finding not in owed)
    added = {found for found in compare(sound, flatten(ledger.open), {}).broke if found.kind != "task"}
    ledger = ledger.but(start=by_file(found for found in flatten(ledger.start) if found not in added))
    findings = counted(loop.criteria, ledger)
    debt = Counter(ledger.identity(finding) for finding in findings if finding in added)
    standing = loop.standing.but(ledger=ledger, score=len(findings), debt=dict(debt))
    return loop.but(standing=standing.but(best=standing.faults))
