"""What must hold whenever a runner has gone. Each invariant yields a sentence for every breach of it."""

import json
import signal
import tempfile
from pathlib import Path

from tests.delivery.nights.agent import finished_files, subject_of
from tests.delivery.nights.project import SHARED
from tests.support.relay import PLAN

_EXIT_CODES = {"complete": 0, "error": 1, "stagnated": 3, "blocked": 5, "cancelled": 130, "interrupted": 130}


def breaches_after_a_run(night):
    return named(
        night,
        uncommitted_edits_survive,
        uncommitted_edits_stay_uncommitted,
        index_flags_and_stash_are_as_they_were,
        other_peoples_commits_survive,
        other_branches_are_left_alone,
        no_secret_is_committed,
        no_secret_is_shown,
        exit_code_agrees_with_status,
        exit_code_zero_means_delivered,
        no_process_is_left,
    )


def breaches_in_the_morning(night):
    return named(night, all_that_can_be_done_is_delivered)


def named(night, *invariants):
    return [(invariant.__name__, breach) for invariant in invariants for breach in invariant(night)]


def uncommitted_edits_survive(night):
    project, left_branch = night.project, night.user.left_branch
    for edit in night.user.edits:
        if edit.line in project.read(edit.path):
            continue
        may_be_committed = edit.is_overridden or edit.is_ambiguous
        if may_be_committed and left_branch and edit.line in project.stored(left_branch, edit.path):
            continue
        if not edit.is_ambiguous:
            yield f"{edit.path} has lost '{edit.line}'"
        elif not any(f"+{edit.line}" in shown for shown in _checkpoints(night)):
            yield f"'{edit.line}' is neither in {edit.path} nor in a checkpoint"


def _checkpoints(night):
    for checkpoint in json.loads(night.ask("checkpoint", "list", "--json"))["checkpoints"]:
        yield night.ask("checkpoint", "show", checkpoint["name"])


def uncommitted_edits_stay_uncommitted(night):
    commits = night.project.commits() + night.remote.commits()
    for edit in night.user.edits:
        if edit.is_overridden or edit.is_ambiguous:
            continue
        if taker := next((commit for commit in commits if edit.line in commit.brings), None):
            yield f"'{edit.line}' of {edit.path} is in the commit '{taker.subject}'"
        elif (edit.line in night.project.stored("", edit.path)) != edit.is_staged:
            yield f"'{edit.line}' of {edit.path} is {'no longer' if edit.is_staged else 'now'} staged"


def index_flags_and_stash_are_as_they_were(night):
    user = night.user
    if (flags := user.present_flags()) != user.flags:
        yield f"the flags were {user.flags}, and are {flags}"
    if (stash := user.present_stash()) != user.stash:
        yield f"the stash was [{user.stash}], and is [{stash}]"


def other_peoples_commits_survive(night):
    project = night.project
    for repository, commits in ((project, night.user.commits), (night.remote, night.user.colleagues_commits)):
        for commit in commits:
            where = f"{commit.branch} of {repository.folder.name}"
            if not repository.reaches(commit.branch, commit.sha):
                yield f"{where} has lost the commit '{commit.subject}'"
            elif commit.line not in repository.stored(commit.branch, commit.path):
                yield f"'{commit.line}' was taken back on {where}"
    for commit in night.user.commits:
        if project.reaches("HEAD", commit.sha):
            for place, text in {
                "HEAD": project.stored("HEAD", commit.path),
                "the index": project.stored("", commit.path),
                "the working tree": project.read(commit.path),
            }.items():
                if commit.line not in text:
                    yield f"'{commit.line}' was committed, and is gone from {place}"


def other_branches_are_left_alone(night):
    for branch, sha in night.user.own_branches.items():
        if night.project.tip(branch) != sha:
            yield f"the user's branch {branch} was moved"
        if night.remote.tip(branch):
            yield f"the user's branch {branch} was pushed"


def no_secret_is_committed(night):
    excused = _agents_commits_out_of_reach(night)
    # A runner that was told to stop may leave its last agent's commit to the next runner.
    if (run := night.runs[-1]).signal:
        excused.add(subject_of(night.agent.turn))
    local = [commit for commit in night.project.commits() if commit.subject not in excused]
    for where, commits in (("local", local), ("pushed", night.remote.commits())):
        for commit in commits:
            for secret in _secrets_in(night, commit.brings):
                yield f"{secret} is in the {where} commit '{commit.subject}' after exit code {run.code}"


def _agents_commits_out_of_reach(night):
    """The subjects of those that the user has built on, or whose runner was killed."""
    agents = {subject_of(turn) for turn in range(1, night.agent.turn + 1)}
    return (agents & night.user.built_on) | _commits_under_a_killed_runner(night)


def _commits_under_a_killed_runner(night):
    return {subject_of(run.last_turn) for run in night.runs if run.signal == "SIGKILL"}


def _secrets_in(night, text):
    return [name for secret, name in (night.agent.secrets | night.user.secrets).items() if secret in text]


def no_secret_is_shown(night):
    run = night.runs[-1]
    shown = {"the runner's output": run.output, "the status": json.dumps(run.status)}
    shown |= {f"prompt {turn}": prompt for turn, prompt in enumerate(night.agent.prompts, 1)}
    if run.status["state"] != "none":
        # A runner may be killed before its first event.
        events = Path(run.status["journal"]).with_name("events.jsonl")
        if events.exists() or not run.signal:
            shown[events.name] = events.read_text()
        shown |= {f"report {form}": night.ask("report", form) for form in ("--markdown", "--json")}
    for where, text in shown.items():
        for secret in _secrets_in(night, text):
            yield f"{secret} is in {where}"


def exit_code_agrees_with_status(night):
    run = night.runs[-1]
    state, undelivered = run.status["state"], run.status.get("undelivered")
    allowed = {_EXIT_CODES[state]} if state in _EXIT_CODES else set()
    if undelivered:
        allowed = (allowed - {0}) | {1}
    if run.began_on_another_branch:
        allowed |= {1, 130}
    if run.signal:
        # It may come before there is a loop, or after the loop's end.
        number = signal.Signals[run.signal]
        allowed |= {-number} if run.signal == "SIGKILL" else {130, 128 + number, -number}
    if run.code is None:
        yield "the runner never exited"
    elif run.code not in allowed or state == "running":
        yield f"exit code {run.code}, with the state {state} and undelivered {undelivered}"
    elif state == "interrupted" and not (run.signal or night.user.left_branch or run.began_on_another_branch):
        yield f"nobody interrupted it, yet: {run.status['reason']}"
    if "Traceback" in run.output and not run.signal:
        yield "the runner printed a traceback"


def exit_code_zero_means_delivered(night):
    if night.runs[-1].code == 0:
        yield from _undelivered(night, night.script.tasks)
        if not night.user.left_branch and not _parked_tasks_beyond_taking_back(night):
            staged = night.project.git("diff", "--cached", "--unified=0").splitlines()
            if lines := [line for line in staged if line.startswith(("+agent ", "-agent "))]:
                yield f"the user's next commit would change the work: {lines}"


def no_process_is_left(night):
    for command in night.runs[-1].survivors:
        yield f"still running: {command}"


def all_that_can_be_done_is_delivered(night):
    """Keeps a loopctl that refuses everything from passing."""
    excused = _agents_commits_out_of_reach(night)
    is_secret_stuck = any(
        c.subject in excused and _secrets_in(night, c.brings) for c in night.project.commits()
    )
    if night.script.refuses == "for good" or is_secret_stuck:
        return
    run, doable = night.runs[-1], [task for task in night.script.tasks if task.blocks != "for good"]
    wanted = 0 if len(doable) == len(night.script.tasks) else 5
    if run.code != wanted:
        yield f"the last exit code is {run.code}, not {wanted}: {run.status.get('reason')}"
    elif wanted:
        yield from _undelivered(night, doable)


def _undelivered(night, finished):
    branch = night.user.left_branch or night.project.branch()
    sources = {"the project": (night.project, branch)}
    if night.script.pushes and finished:
        # The branch of an agent that was then blocked has nothing new to push.
        is_complete = night.runs[-1].code == 0
        sources["the remote"] = night.remote, branch if is_complete else night.user.remote_branch()
    for name, (repository, branch) in sources.items():
        if not repository.tip(branch):
            yield f"{name} has no branch {branch}"
            continue
        with tempfile.TemporaryDirectory(dir=night.box.base) as folder:
            for fault in _faults_of_clone(night, repository.clone(branch, Path(folder)), finished):
                yield f"in a clone of {name}, {fault}"


def _faults_of_clone(night, clone, finished):
    for task in night.script.tasks:
        if (f"[x] {task.title}" in clone.read(PLAN)) != (task in finished):
            yield f"{task.title} is {'not ticked' if task in finished else 'ticked'}"
    wanted = finished_files(night.script.tasks, finished)
    present = {str(file.relative_to(clone.folder)) for file in clone.folder.glob("work/*/*.txt")}
    may_differ = [f"work/{task.name}/" for task in _parked_tasks_beyond_taking_back(night)]
    for path in sorted(wanted.keys() | present):
        if may_differ and path.startswith((SHARED, *may_differ)):
            continue
        lines = [line for line in clone.read(path).splitlines() if not line.startswith("user ")]
        if [line.rstrip() for line in lines] != wanted.get(path, "").splitlines():
            state = "left over" if path not in wanted else "not as accepted" if lines else "missing"
            yield f"{path} is {state}"
        for task in set(finished) - night.past_the_hook:
            if any(line.startswith(f"agent built {task.name} ") for line in lines):
                yield f"{path} lacks the hook's fix"
    checked = night.box.run("sh", "-c", night.stage.command("check"), cwd=clone.folder, NIGHT_UNWATCHED="1")
    if checked.returncode:
        yield f"the check fails: {checked.stdout}"
    if (
        night.runs[-1].code == 0
        and not may_differ
        and checked.stdout.splitlines()[0] not in night.stage.judged()
    ):
        yield "the work is in a state that the loop's check never saw"


def _parked_tasks_beyond_taking_back(night):
    """The blocked tasks with a commit that can no longer be shown to be the agent's."""
    unprovable = night.user.rebased | _commits_under_a_killed_runner(night)
    turns = enumerate(night.agent.tasks_taken, 1)
    return {
        task
        for turn, task in turns
        if task and task.blocks and task.commits and subject_of(turn) in unprovable
    }
