"""What the agent is told about the plan."""

from collections.abc import Mapping, Sequence

from loopctl.judge.verdict import Verdict
from loopctl.model.loop import Loop
from loopctl.model.plan_state import PlanState
from loopctl.model.tasks import NEEDS_INFO, Task
from loopctl.printing import one_line, shorten

DECISIONS = "DECISIONS.md"
PLAN_PUT_BACK = (
    "The plan {path} could not be used as the last agent left it, so it was put back as the branch has it. "
    "{why} The other changes are kept. Tick the task again, and keep the plan readable."
)
_LONGEST_DETAIL = 60_000
_READY_SHOWN = 10
_HELD_SHOWN = 5
_ABOUT_PROOFS = (
    " A task's proof must exit 0 before its tick stands, and you may run it. Never change or remove one: "
    "if you split a task, keep its proof under the last part. If a proof is wrong, say that you are blocked."
)
_REFUSED_BY = {
    "proof": "a proof failed",
    "change": "nothing was changed",
    "landing": "it cannot land as it is",
    "reviewer": "the reviewer objects",
}


def plan_lines(name: str, agenda: PlanState, details: Mapping[str, str], room: int = 160) -> list[str]:
    """List the tasks that are ready or held, in `room` characters each. `details` are by a task's key."""
    ready, numbers = list(agenda.ready.values()), list(agenda.ready)
    lines: list[str] = []
    if ready and agenda.given:
        lines += _given_lines(name, agenda, details)
    elif ready and ready[0].priority is not None:
        lines += [f"Your task, the most urgent that is ready in {name}:", _line(ready[0], room)]
        lines += _proof_lines(agenda, numbers[0], room)
        lines += filter(None, [shorten(details.get(ready[0].key, ""), 10 * room)])
    elif ready:
        lines.append(f"Ready tasks in {name} ({len(ready)}). Take one, the most important:")
        for number, task in zip(numbers[:_READY_SHOWN], ready, strict=False):
            lines += [_line(task, room), *_proof_lines(agenda, number, room)]
        lines += [f"  and {len(ready) - _READY_SHOWN} more"] * (len(ready) > _READY_SHOWN)
    elif not agenda.open:
        lines.append(f"No task is open in {name}.")
    if (entry := agenda.entries.get(agenda.in_hand)) and entry.attempts and entry.is_open:
        lines.append(f"Begun, with {entry.attempts} attempt(s) so far: {shorten(entry.task.name, room)}")
    for entry in [agenda.entries[number] for number in agenda.ready if agenda.entries[number].parked_for][:3]:
        kept = f" `loopctl checkpoint show {entry.checkpoint}` shows its edits." if entry.checkpoint else ""
        why = shorten(entry.parked_for, 2 * room)
        lines.append(f'An earlier attempt at "{shorten(entry.task.name, room)}" was parked: "{why}"{kept}')
    for task in [task for task in ready if NEEDS_INFO in task.labels][:3]:
        lines.append(f'"{shorten(task.name, room)}" is ready, although the plan still marks it as blocked.')
    if held_up := agenda.held_up:
        lines.append(f"Waiting for others, so leave alone these and what they wait for ({len(held_up)}):")
        lines += (f"{_line(t, room // 2)}: {shorten(t.awaits, room)}" for t in held_up[:_HELD_SHOWN])
    if held := agenda.for_a_person:
        lines.append(f"Left for a person, so neither work on these nor tick them ({len(held)}):")
        lines += (_line(entry.task, room // 2) for entry in held[:_HELD_SHOWN])
    return lines


def plan_protocol(
    how_to_tick: str = "tick it in the plan", *, has_proofs: bool = False, claims: str = ""
) -> str:
    return (
        "Do one task, and begin your response by naming it, as <loopctl:task>ID or title</loopctl:task>. "
        f"When it is done, {how_to_tick}. The tick stands only if you added no finding. Only new tests may "
        "fail, and only in a task that says to write tests first. If a task is too large, split it in the "
        f"plan. {DECISIONS}, if there is one, has the user's answers: follow them."
        f"{_ABOUT_PROOFS * has_proofs}{claims}"
    )


def about_claims(loop: Loop) -> str:
    """Return what `plan_protocol` adds for a shared tracker."""
    if not (loop.host.claims and (agenda := loop.results.standing.agenda)):
        return ""
    entry = agenda.entries.get(agenda.next_number)
    claim = entry and loop.host.claims.get(entry.task.key)
    claimed = " Your task is already claimed for you." * bool(claim and not claim.has_failed)
    return f"{claimed} Leave gates, and other people's issues, alone."


def job_lines(slot: int, others: Sequence[str]) -> list[str]:
    """Tell a job's agent about the other jobs. `others` are the names of their tasks."""
    lines = [
        "Several agents work on this plan at once, each in its own worktree. Your task was chosen for you: "
        "that overrides anything above about picking one. Leave every other task and its box alone. "
        "Stay in this folder, and do not switch branches, merge or push: loopctl lands your work.",
        f"Your slot is {slot} ($LOOPCTL_SLOT). Use it to keep ports and databases apart from the others'.",
    ]
    if others:
        lines += ["Other agents are working on these now:", *(f"  - {shorten(name, 160)}" for name in others)]
    return lines


def outcome_lines(verdict: Verdict) -> list[str]:
    """Tell what became of the iteration's ticks."""
    if (ticks := verdict.ticks) is None:
        return []
    agenda, standing = ticks.agenda, verdict.standing
    lines = [f"Accepted: {shorten(task.name, 200)}" for task in ticks.accepted[:_HELD_SHOWN]]
    for number, task in list(ticks.refused.items())[:_HELD_SHOWN]:
        if agenda.entries[number].is_manual:
            why = "only a person can do manual testing"
        elif not agenda.is_own(number):
            why = "it is not this job's task"
        elif standing.problems:
            why = "the criteria could not be measured"
        elif not standing.debt and verdict.refusals:
            why = _REFUSED_BY[verdict.refusals[0].by]
        else:
            why = f"the work added {sum(standing.debt.values())} finding(s), which must go first"
        lines.append(f"Refused, and open again: {shorten(task.name, 200)} ({why})")
    if entry := agenda.entries.get(ticks.parked):
        question = shorten(entry.question or "", 400)
        lines.append(f"Parked as needs-info: {shorten(entry.task.name, 200)} ({question})")
    return lines


def _given_lines(name: str, agenda: PlanState, details: Mapping[str, str]) -> list[str]:
    number = agenda.next_number
    task = agenda.entries[number].task
    place = [f"line {task.line}"] * (not agenda.is_shared)
    place += [f'under "{shorten(task.section, 160)}"'] * bool(task.section)
    lines = [f"Your task, and no other, in {', '.join([name, *place])}:", _line(task, _LONGEST_DETAIL)]
    lines += _proof_lines(agenda, number, _LONGEST_DETAIL)
    lines += filter(None, [shorten(details.get(task.key, ""), _LONGEST_DETAIL)])
    if whole := next((e.task for e in agenda.entries.values() if e.task.key == task.parent), None):
        lines.append(f'It is a part of "{shorten(whole.name, 300)}", which is not yours to tick.')
        lines += filter(None, [shorten(details.get(whole.key, ""), 3000)])
    if agenda.has_landed_parts(number):
        lines.append("Its parts have landed. Do what is still missing, which may be nothing, and tick it.")
    return lines


def _proof_lines(agenda: PlanState, number: str, room: int) -> list[str]:
    return [f"    Proof: `{one_line(command, 3 * room)}`" for command in agenda.proofs_of(number)]


def _line(task: Task, room: int) -> str:
    return f"  - {shorten(task.name, room)}"
