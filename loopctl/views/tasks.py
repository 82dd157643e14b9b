"""A plan's tasks, with what the loop knows of them."""

from collections.abc import Sequence
from typing import Any

from loopctl.model.loop import Loop
from loopctl.model.plan_state import Entry, PlanState, first_plan_state
from loopctl.model.tasks import Task
from loopctl.printing import one_line, shorten
from loopctl.tasks.plan import NotUnderstood


def tasks_document(
    name: str,
    tasks: Sequence[Task],
    known: PlanState | None,
    loop: Loop | None,
    not_understood: Sequence[NotUnderstood] = (),
) -> dict[str, Any]:
    agenda = known.adopting(known.follow(tasks)) if known else first_plan_state(name, tasks)
    own = {entry.task.key: agenda.proofs_of(number) for number, entry in agenda.entries.items()}
    entries = {entry.task.key: entry for entry in agenda.entries.values()}
    ready = {task.key for task in agenda.ready.values()}
    jobs = {
        agenda.entries[job.number].task.key: {"slot": job.slot, "stage": loop.stage_of(job)}
        for job in (loop.jobs.values() if loop else ())
        if loop and job.number in agenda.entries
    }
    names = {task.key: task.id or task.title for task in tasks}
    rows = [
        task.model_dump(exclude={"key", "parent", "places", "after"})
        | {
            "needs": [names.get(key, key) for key in agenda.awaited(task)],
            "proofs_run": own[task.key],
            "status": _status(entries[task.key], task.key in ready),
            "question": entries[task.key].question,
            "attempts": entries[task.key].attempts,
            "checkpoint": entries[task.key].checkpoint or None,
            "job": jobs.get(task.key),
        }
        for task in tasks
    ]
    return {
        "plan": name,
        "open": sum(task.is_open for task in tasks),
        "done": sum(task.done for task in tasks),
        "optional": sum(task.optional and not task.done for task in tasks),
        "ready": len(ready),
        "tasks": rows,
        "not_understood": [each._asdict() for each in not_understood],
    }


def listing(document: dict[str, Any]) -> str:
    lines: list[str] = []
    for row in document["tasks"]:
        name = shorten(f"{row['id']} {row['title']}".strip(), 150)
        job = row["job"]
        status, name = (
            ("in hand", f"{name} (job {job['slot']}, {job['stage']})") if job else (row["status"], name)
        )
        lines.append(f"{row['line']:>4}  {status:<14}  {name}")
        if not row["done"]:
            lines += (f"{'':22}Proof: `{one_line(command, 1000)}`" for command in row["proofs_run"])
            others = (command for command in row["proofs"] if command not in row["proofs_run"])
            lines += (
                f"{'':22}The agent's, which this loop does not run: `{one_line(each, 1000)}`"
                for each in others
            )
        if row["awaits"]:
            lines.append(f"{'':22}Waits for {shorten(row['awaits'], 1000)}")
        if row["holder"] and not row["done"]:
            lines.append(f"{'':22}Assigned to {shorten(row['holder'], 100)}")
        if row["status"] == "needs-info" and (question := row["question"] or row["reason"]):
            lines.append(f"{'':22}? {shorten(question, 1000)}")
    not_understood = [NotUnderstood(**each) for each in document["not_understood"]]
    for outcome in dict.fromkeys(each.outcome for each in not_understood):
        lines.append(f"{outcome}:")
        lines += (
            f"{each.line:>4}  {one_line(each.text, 150)}"
            for each in not_understood
            if each.outcome == outcome
        )
    optional = f", {document['optional']} optional" * bool(document["optional"])
    in_hand = [row["status"] for row in document["tasks"] if row["job"]]
    ready = (
        f"{len(in_hand)} in hand, " * bool(in_hand) + f"{document['ready'] - in_hand.count('ready')} ready"
    )
    total = f"{document['open']} open ({ready}), {document['done']} done{optional}"
    return "\n".join([*lines, f"{document['plan']}: {total}"])


def _status(entry: Entry, is_ready: bool) -> str:
    if not entry.task.is_open:
        return "done" if entry.task.done else "optional"
    if entry.needs_a_person:
        return "manual-testing" if entry.is_manual and entry.question is None else "needs-info"
    return "ready" if is_ready else "waiting"
