"""What needs a person."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from loopctl.messages import exceptions
from loopctl.messages.iteration_notes import NOT_REVIEWED
from loopctl.messages.landing import DROPPED, GIVEN_UP
from loopctl.messages.status import refusal_in_brief
from loopctl.model.approvals import Approval
from loopctl.model.findings import Finding, flatten, worst_first
from loopctl.model.jobs import Job
from loopctl.model.loop import Loop
from loopctl.model.plan_state import Entry
from loopctl.model.proof import Refusal
from loopctl.printing import one_line
from loopctl.views.phrases import books_of, message_of, place_of, rule_of

_LISTED = 300
_DECISIONS = ("Exceptions", "Objections", "Parked tasks", "Held landings")


@dataclass(frozen=True)
class Item:
    subject: str
    text: str = ""
    command: str = ""


@dataclass(frozen=True)
class Concern:
    heading: str
    count: int
    items: list[Item]
    """The first few of `count`."""
    advice: str

    @property
    def is_decision(self) -> bool:
        """Whether the loop waits for the user to settle it. The report opens with these."""
        return self.heading in _DECISIONS


def concerns_of(loop: Loop) -> list[Concern]:
    standing, present = loop.results.standing, flatten(loop.results.files)
    waiting = standing.agenda.for_a_person if standing.agenda else []

    def noted(*rules: str) -> list[Item]:
        return _items(found for found in standing.for_review if found.rule in rules)

    undelivered = [
        Item("", one_line(failure, 1000)) for failure in (loop.commits.failures if loop.commits else ())
    ]
    held = [_held(loop, job) for job in loop.jobs.values() if job.held]
    given_up = [Item("", one_line(note, 1000)) for note in loop.notes if note.startswith(GIVEN_UP)]
    dropped = [Item("", one_line(note, 1000)) for note in loop.notes if note.startswith(DROPPED)]
    cautions, ignored = _by_path(loop.results.cautions), _by_path(loop.results.ignored_changes)
    unmeasured = [Item("", one_line(problem, 1000)) for problem in standing.problems]
    shortcuts = _items(found for found in present if found.kind == "shortcut")
    allowed = noted(*loop.terms.criteria.allow)
    unchanged = [
        Item(one_line(e.task or loop.terms.task, 200)) for e in standing.accepted_claims if e.unchanged
    ]
    objections = [_objection(loop, refusal) for refusal in standing.objections]
    failing = [Item("", one_line(refusal_in_brief(r), 1000)) for r in standing.refusals if r.by == "proof"]
    unread = [Item("", one_line(note, 1000)) for note in loop.notes if note.startswith(NOT_REVIEWED)]
    lines = [
        Item("", one_line(note, 1000)) for note in (standing.agenda.not_understood if standing.agenda else ())
    ]
    flaky = [Item(one_line(name, 300)) for name in standing.flaky]
    insecure = _items(found for found in books_of(loop).new if found.kind == "security")
    excused = _items(f for f in standing.for_review if f.excuse and f.rule not in loop.terms.criteria.allow)
    every = [
        ("Exceptions", [_exception(a) for a in standing.undecided], "Each waits for your decision."),
        ("Objections", objections, "The reviewer refused the work. Have it fixed, or overrule the reviewer."),
        ("Parked tasks", [_question(entry) for entry in waiting], "Each waits for your answer."),
        ("Not understood in the plan", lines, "Work may be left there. `loopctl tasks` shows the lines."),
        ("Held landings", held, "The work was accepted, and has not landed. It is only in its worktree."),
        ("Not delivered", undelivered, "The work is only in the project's folder."),
        ("Given up", given_up, "No commit holds this work. Is any of it still wanted?"),
        ("Settled conflicts", dropped, "Does the task that landed first still work?"),
        ("Secrets and your own changes", cautions, "Look at each before you commit or push."),
        ("Ignored files", ignored, "No commit holds these. Was each meant?"),
        ("Failing proofs", failing, "If a proof itself is wrong, correct it in the plan."),
        ("Not measured", unmeasured, "There may be findings that this report does not show."),
        ("Open shortcuts", shortcuts, "They earned nothing, and are still in the files."),
        ("Shortcuts with a reason", excused, "None of these stopped the work. Is each one as you meant it?"),
        ("Allowed shortcuts", allowed, "--allow let these through. Is each one right?"),
        ("Unverified", unchanged, "The agent changed nothing for these. Were they done already?"),
        ("Edited tests", noted("edited-test"), "Do they still test what they should?"),
        ("Not replayed", noted("not-replayed"), "Tests changed, and nothing shows that the old ones pass."),
        ("Not reviewed", unread, "No reviewer has read these."),
        ("Doubts", noted("doubt"), "None of these stopped the work. Is each one right?"),
        ("Tasks that left the plan", noted("dropped-task"), "Were they done, split or dropped?"),
        ("Flaky tests", flaky, "They failed, passed when run again, and were not counted."),
        ("New security findings", insecure, "The loop's work brought these in."),
    ]
    return [Concern(name, len(items), items[:_LISTED], advice) for name, items, advice in every if items]


def _by_path(texts: Mapping[str, str]) -> list[Item]:
    return [Item(one_line(path, 300), one_line(text, 1000)) for path, text in sorted(texts.items())]


def _held(loop: Loop, job: Job) -> Item:
    # A running loop tries again by itself.
    command = "loopctl resume" * (loop.status.state != "running" and not loop.is_over)
    return Item(one_line(job.name, 200), one_line(job.held, 1000), command)


def _exception(approval: Approval) -> Item:
    text = f"{approval.what} The agent's reason: {approval.reason} (`loopctl deny {approval.id}` refuses it.)"
    return Item(exceptions.place_of(approval), one_line(text, 2000), f"loopctl allow {approval.id}")


def _objection(loop: Loop, objection: Refusal) -> Item:
    place = objection.path + f":{objection.line}" * bool(objection.path and objection.line)
    more = f" --max-iterations {loop.results.standing.iteration + 1}" * (
        loop.status.state == "max-iterations"
    )
    command = "" if loop.is_over else f"loopctl resume --no-reviewer{more}"
    return Item(one_line(place, 200), one_line(objection.reason, 1000), command)


def _question(entry: Entry) -> Item:
    edits = f" Its edits are in checkpoint {entry.checkpoint}." * bool(entry.checkpoint)
    which = entry.task.id if entry.task.id.replace("-", "").isalnum() else str(entry.task.line)
    question = entry.question_put.rstrip()
    return Item(
        one_line(entry.task.name, 200),
        one_line(question + "." * bool(edits and question[-1:].isalnum()), 1000) + edits,
        one_line(shlex.join(["loopctl", "tasks", "answer", which, "YOUR ANSWER"]), 200),
    )


def _items(findings: Iterable[Finding]) -> list[Item]:
    return [Item(place_of(f) or rule_of(f), message_of(f)) for f in worst_first(findings)]
