"""What must hold in a night of several jobs, besides all that must hold with one."""

import json
import tempfile
from pathlib import Path

from loopctl.messages.plan import DECISIONS
from tests.delivery.nights import invariants as alone
from tests.delivery.nights.jobs.playing import PLAN_LINE
from tests.delivery.nights.jobs.script import CLASHES, CONFLICTS, PLAN_EDIT
from tests.delivery.nights.jobs.stage import LIST
from tests.support.relay import PLAN


def breaches_after_a_run(night):
    own = alone.named(night, history_is_linear, only_a_killed_job_is_an_error, an_ended_loop_leaves_nothing)
    return [*alone.breaches_after_a_run(night), *own]


def breaches_in_the_morning(night):
    own = alone.named(
        night,
        every_commit_passes,
        each_task_is_in_exactly_one_commit,
        each_landing_is_in_the_journal_once,
        parked_work_is_kept,
        no_response_is_paid_for_twice,
        the_folder_is_the_branch_with_the_users_edits,
        nothing_is_left,
    )
    return [*alone.breaches_in_the_morning(night), *own]


def history_is_linear(night):
    if merges := night.project.git("log", "--branches", "--merges", "--format=%s"):
        yield f"there are merges: {merges}"


def only_a_killed_job_is_an_error(night):
    run, how = night.runs[-1], night.stop and night.stop.how
    if run.status["state"] == "error" and how != "a kill of the job":
        yield f"it ended in an error: {run.status['reason']}"
    if "Traceback" in run.output:
        yield "the runner printed a traceback"


def an_ended_loop_leaves_nothing(night):
    """Nor does one that never began. Only a stop that reaches the cleanup process too can prevent that."""
    is_thorough = night.stop and night.stop.how in ("a power cut", "TERM to everything")
    if night.runs[-1].status["state"] in ("none", "complete", "cancelled") and not is_thorough:
        yield from nothing_is_left(night)


def nothing_is_left(night):
    git, state = night.box.root / ".git", night.box.state
    left = [*git.glob("worktrees/*"), *git.rglob("*.lock"), *state.glob("jobs/*"), *state.glob("active/*")]
    for path in (*left, *[night.worktrees] * night.worktrees.exists()):
        yield f"{path.relative_to(night.box.base)} is left"
    branches = night.project.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()
    for branch in set(branches) - {"main", *night.user.own_branches}:
        yield f"the branch {branch} is left"


def every_commit_passes(night):
    with tempfile.TemporaryDirectory(dir=night.box.base) as folder:
        clone = night.project.clone("main", Path(folder))
        for commit in clone.commits("main"):
            clone.git("checkout", "--quiet", commit.sha)
            check, combination = (
                night.box.run("sh", "-c", night.stage.command(name), cwd=folder, NIGHT_UNWATCHED="1")
                for name in ("check", "combination")
            )
            if check.returncode or combination.returncode:
                yield f"'{commit.subject}' fails: {check.stdout}{combination.stdout}"
            if check.stdout.splitlines()[0] not in night.stage.judged():
                yield f"'{commit.subject}' is in a state that the loop's check never saw"


def each_task_is_in_exactly_one_commit(night):
    commits = night.project.commits("main")
    for task in night.script.tasks:
        lines = [f"+agent built {task.name}", f"+- [x] {task.title}"]
        lines += [f"+{task.name}"] * (CONFLICTS in task.edits)
        found = [{commit.sha for commit in commits if line in commit.brings} for line in lines]
        wanted = int(task.blocks != "for good")
        if len(set().union(*found)) != wanted or any(len(shas) != wanted for shas in found):
            yield f"{task.title}: {lines} are in {[len(shas) for shas in found]} commits"
        if wanted and CLASHES in task.edits and not night.project.stored("main", f"work/{task.name}/port"):
            yield f"{task.title} has lost its port"
        if wanted and CONFLICTS in task.edits and task.name not in night.project.stored("main", LIST).split():
            yield f"{task.title} has lost its line of the list"


def each_landing_is_in_the_journal_once(night):
    entered = sorted(filter(None, (entry["job"]["commit"] for entry in night.iterations())))
    landed = sorted(commit.sha for commit in night.project.commits("main") if "+agent built" in commit.brings)
    if [sha for sha in entered if sha in landed] != landed:
        yield f"the journal has {entered}, and the branch has {landed}"


def parked_work_is_kept(night):
    for task in (task for task in night.script.tasks if task.blocks == "for good"):
        names = [
            each["name"] for each in json.loads(night.ask("checkpoint", "list", "--json"))["checkpoints"]
        ]
        shown = (json.loads(night.ask("checkpoint", "show", name, "--json")) for name in reversed(names))
        if not any(f"work/{task.name}/half-done.txt" in each["would_write"] for each in shown):
            yield f"no checkpoint has the work on {task.title}"


def no_response_is_paid_for_twice(night):
    if None in night.agent.tasks_taken:
        yield "an agent was started with no task to do"
    for task in night.script.tasks:
        judged = sum(entry["job"]["task"] == task.title for entry in night.iterations())
        if (heard := night.stage.responses_heard(task)) > judged:
            yield f"{task.title} had {heard} responses, and {judged} were judged"


def the_folder_is_the_branch_with_the_users_edits(night):
    rows = night.project.git("status", "--porcelain", "--untracked-files=all").splitlines()
    theirs = {edit.path for edit in night.user.edits} | {DECISIONS}
    if PLAN_EDIT in night.script.starts_with:
        if PLAN_LINE not in night.project.read(PLAN):
            yield "the plan has lost the user's line"
        if PLAN_LINE not in night.project.stored("main", PLAN):
            theirs.add(PLAN)
    if strays := [row for row in rows if row[3:] not in theirs]:
        yield f"git status lists {strays}"
