"""The transitions by which `loopctl run` takes over a loop and starts its agents."""

from collections.abc import Sequence

from loopctl.judge import steering
from loopctl.loop.job_transitions import with_job
from loopctl.loop.plan_transitions import with_plan
from loopctl.loop.transition_parts import (
    event,
    with_cautions,
    with_commits,
    with_records,
    with_run,
    with_standing,
)
from loopctl.loop.transitions import add_notes
from loopctl.model.loop import Loop, Owner
from loopctl.model.run import Agent, Found
from loopctl.model.terms import Spend


@event("took-over")
def take_over(loop: Loop, last: Loop, *, delivers: bool, inherits: bool, settled: str) -> Loop:
    """Take on the last loop's answers, and with `delivers` the accepted work that it did not commit or push.

    With `inherits`, the work that it left unaccepted is taken on too. `settled`, if given, is the snapshot
    without that work.
    """
    standing = steering.inherit_answers(loop.results.standing, last.results.standing)
    new, old, run = loop.commits, last.commits, last.host.run
    if new and old:
        unpushed = old.unpushed if new.push else ""
        old = old.but(push=new.push, subject=new.subject, repairs=(), broken_clone="", unpushed=unpushed)
        if delivers and last.undelivered:
            loop = add_notes(loop, f"It also delivers the work that loop {last.id} could not.")
            loop = with_run(loop, commits=old.but(work=old.accepted))
    if settled and run:
        note = f"It takes over the work that loop {last.id} left unaccepted, and judges that too."
        work = loop.work.but(settled_tree=settled, best_tree=settled)
        loop = with_records(add_notes(loop, note), loop.start.but(tree=settled), work)
        commits = new and (old or new.but(tree=settled, accepted=settled))
        loop = with_run(loop, unfinished=run.unfinished, history=run.history, commits=commits)
        ours, theirs = loop.terms, last.terms
        if (ours.scope.folder, ours.criteria.kinds) == (theirs.scope.folder, theirs.criteria.kinds):
            standing = steering.inherit_debt(ours.criteria, standing, theirs.criteria, last.results.standing)
    if inherits and standing.agenda:
        return with_plan(loop, steering.inherit_proofs(loop.terms.criteria, standing, last.results.standing))
    return with_standing(loop, standing)


@event("resumed")
def change_agents(loop: Loop, agent: Agent, fallback: Agent | None, escalate: Agent | None) -> Loop:
    return with_run(loop, agent=agent, fallback=fallback, escalate=escalate)


@event("resumed")
def change_commit_subject(loop: Loop, subject: str) -> Loop:
    return with_commits(loop, subject=subject)


@event("resumed")
def leave_out_outputs(loop: Loop, outputs: Sequence[str]) -> Loop:
    """Stop measuring the files that loopctl's own output goes to."""
    scope = loop.terms.scope
    ignore = scope.ignore.but(outputs=tuple(sorted({*scope.ignore.outputs, *outputs})))
    return with_records(loop, loop.terms.but(scope=scope.but(ignore=ignore)))


def use_prompt(loop: Loop, task: str) -> Loop:
    """Put in the prompt file's present text. It is saved with the agent's start."""
    return with_records(loop, loop.terms.but(task=task))


@event("agent-started")
def start_agent(loop: Loop, owner: Owner, agent: Agent, task: str, found: Found, ignored: str) -> Loop | None:
    """Hand the files to an agent. Until stock is taken again there is no `left_tree`."""
    if loop.status.state != "running":
        return None
    loop = with_records(
        use_prompt(loop, task), loop.host.but(owner=owner), loop.start.but(ignored_tree=ignored)
    )
    unfinished = "the loop was interrupted while it worked"
    return with_run(loop, found=found, left_tree="", unfinished=unfinished, activity="", at_work=agent)


@event("spent")
def add_spend(loop: Loop, more: Spend, job: str = "") -> Loop:
    if job in loop.jobs:
        loop = with_job(loop, job, spent=loop.jobs[job].spent.plus(more))
    return with_records(loop, loop.status.but(spent=loop.status.spent.plus(more)))


@event("agent-failed")
def record_agent_failure(loop: Loop, unfinished: str) -> Loop:
    return with_run(loop, unfinished=unfinished)


@event("obstructed")
def keep_unjudged_words(loop: Loop, words: tuple[str, ...]) -> Loop:
    return with_run(loop, unjudged=words) if loop.host.run and loop.host.run.unfinished else loop


@event("vetted")
def record_vetting(loop: Loop, cautions: dict[str, str]) -> Loop:
    """Note that the last agent's own commits have been looked through."""
    found = loop.host.run and loop.host.run.found
    return with_run(with_cautions(loop, cautions), found=found and found.but(head=None))


@event("let-go")
def release_files(loop: Loop, ignored_changes: dict[str, str]) -> Loop:
    return with_records(loop, loop.results.but(ignored_changes=ignored_changes))
