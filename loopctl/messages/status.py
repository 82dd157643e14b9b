"""The status lines, which both the user and the agent see."""

import re

from loopctl.judge.decision import counted
from loopctl.messages.evidence import evidence_lines
from loopctl.messages.exceptions import questions_to_user
from loopctl.model.findings import CHECK_FAILED, SECRETS, Finding, Kind, count, flatten
from loopctl.model.loop import Loop
from loopctl.model.proof import Refusal
from loopctl.model.terms import SHORTCUT_KINDS
from loopctl.printing import printable, shorten, shorten_masked, some_of
from loopctl.secrets.tokens import mask_secrets

NOUNS: dict[Kind, str] = {
    "shortcut": "shortcut(s)",
    "error": "error(s)",
    "test": "failing test(s)",
    "check": "check finding(s)",
    "schema": "schema violation(s)",
    "security": "security finding(s)",
    "warning": "warning(s)",
    "coverage": "coverage gap(s)",
    "task": "open task(s)",
    "note": "note(s)",
}
_NAMED = 5
_AFTER_REFUSAL = {
    "proof": "Make the task's proof pass",
    "change": "Do the work, or claim it again if it was done already",
    "landing": "Put right what keeps the work from landing",
    "reviewer": "Meet the reviewer's objections",
}
_ADVICE = {
    "interrupted": "Go on with /loopctl:resume or `loopctl resume`.",
    "blocked": "Answer the agent, then go on with /loopctl:resume.",
    "stagnated": "Give the agent a hint, then go on with /loopctl:resume.",
    "error": "Put that right, then go on with /loopctl:resume.",
    "max-iterations": "Go on with /loopctl:resume --max-iterations N.",
    "budget": "Go on with /loopctl:resume --max-time DURATION.",
}


def title(loop: Loop) -> str:
    return printable(f'loop {loop.id} ("{shorten(" ".join(loop.terms.task[:1000].split()), 60)}")')


def rule_label(finding: Finding) -> str:
    """Name its rule. What is only named for review, such as a doubt, is not called a shortcut."""
    is_shortcut = finding.kind == "shortcut" and finding.rule in SHORTCUT_KINDS
    return f"shortcut({finding.rule})" if is_shortcut else finding.rule


def finding_line(finding: Finding, remark: str = "") -> str:
    """Write it as `path:line:column rule message`, with any further lines of the message indented."""
    place = ":".join(str(part) for part in (finding.path, finding.line, finding.column) if part)
    # Masked as a whole, since one line of a private key is not recognised.
    lines = mask_secrets(finding.message).split("\n")
    first, *details = [shorten_masked(line.strip(), 300) for line in lines if line.strip()] or [""]
    rule = rule_label(finding)
    label = printable(" ".join(filter(None, (place.replace("\n", "\\n"), rule))))
    if finding.kind == "check" and finding.rule != CHECK_FAILED:
        remark = f" [{printable(finding.source)}]{remark}"
    head = " ".join(filter(None, (label, first))) + remark
    if finding.hidden_by:
        return f"{head} [not counted as fixed while the shortcut stands]"
    if finding.hidden:
        return f"{head} [not fixed: out of its checker's sight]"
    room = 2 if finding.kind in ("error", "warning") else 12
    if len(details) > room + 1:
        details[room:] = [f"({len(details) - room} more lines)"]
    return "\n    ".join([head, *details])


def refusal_line(refusal: Refusal) -> str:
    place = ":".join(str(part) for part in (refusal.path, refusal.line) if part)
    who = "The reviewer objects:" * (refusal.by == "reviewer")
    return printable(mask_secrets(" ".join(filter(None, (who, place, refusal.reason)))))


def refusal_in_brief(refusal: Refusal) -> str:
    """Word it on one line, for the user. Of a proof's output only the last line stays."""
    if refusal.by == "change":
        return "Nothing was changed."
    brief = refusal.but(reason=refusal.in_brief) if refusal.by == "proof" else refusal
    return " ".join(refusal_line(brief).split())


def tally(findings: list[Finding], always: set[Kind]) -> str:
    order: list[Kind] = [
        "error",
        "warning",
        "test",
        "check",
        "schema",
        "security",
        "coverage",
        "task",
        "shortcut",
    ]
    counts = {kind: count(findings, kind) for kind in order}
    return ", ".join(f"{counts[kind]} {NOUNS[kind]}" for kind in order if counts[kind] or kind in always)


def current(loop: Loop) -> str:
    if loop.terms.criteria.draft:
        return f"planning in {loop.terms.criteria.draft}"
    return tally(flatten(loop.results.files), {"error", "warning", *loop.terms.criteria.flags})


def status_text(loop: Loop) -> str:
    """Return the status: two lines while the loop runs, and once it has stopped, also why and what to do."""
    standing, limits = loop.results.standing, loop.terms.limits
    word = {"running": "CONTINUE", "complete": "COMPLETE"}.get(loop.status.state, "STOPPED")
    head = [f"Ralph Loop: {word}", _iteration(loop), f"Current: {current(loop)}"]
    fields = [f"Progress: {_progress(loop)}"]
    if loop.status.spent.tokens:
        head.append(loop.status.spent.describe())
    notes: list[str] = []
    if loop.status.state == "running":
        fields.append(f"Next: {_next_step(loop)}")
        if standing.undecided:
            fields.append(f"Exceptions to decide: {len(standing.undecided)}")
        if standing.stalled:
            fields.append(f"No progress: {standing.stalled}/{limits.stagnation_limit or '∞'}")
    else:
        state, reason = loop.status.state, shorten(loop.status.reason, 2000)
        fields.append(f"Reason: {reason}" if state == "complete" else f"Reason ({state}): {reason}")
        notes = [*_last_refusals(loop), *evidence_lines(loop), *loop.caveats, *for_a_person(loop)]
        notes += [*_shortcuts(loop), *best_lines(loop), *_cautions(loop)]
        notes += agenda.not_understood if (agenda := loop.results.standing.agenda) else ()
        notes += [
            *(shorten(failure, 450) for failure in loop.undelivered),
            *kept_worktrees(loop),
            *advice(loop),
        ]
    if loop.status.state != "error":
        notes[:0] = [f"Not measured: {shorten(problem, 450)}" for problem in standing.problems[:3]]
    for adoption in reversed(loop.terms.adoptions):
        if adoption.iteration == standing.iteration or loop.status.state != "running":
            notes.insert(0, shorten(f"Judged from iteration {adoption.iteration} on: {adoption.words}", 500))
    if standing.flaky:
        notes.insert(0, shorten("Flaky, and not counted: " + ", ".join(standing.flaky), 500))
    return printable("\n".join([" | ".join(head), " | ".join(fields), *notes]))


def status_after_verdict(loop: Loop) -> str:
    """Return the status for a run's output. Among the lines of several jobs, it takes only one."""
    if not loop.host.crew:
        return status_text(loop)
    spent = [loop.status.spent.describe()] * bool(loop.status.spent.tokens)
    return " | ".join(["Ralph Loop: CONTINUE", _iteration(loop), f"Progress: {_progress(loop)}", *spent])


def kept_worktrees(loop: Loop) -> list[str]:
    """Name the worktrees that stay after an ending, since `resume` goes on in them."""
    if loop.is_over or loop.status.state == "running":
        return []
    return [f'The worktree for "{shorten(job.name, 100)}" stays: {job.folder}' for job in loop.jobs.values()]


def waiting_text(loop: Loop, reason: str) -> str:
    return f"Ralph Loop: WAITING | {_iteration(loop)} | {reason}"


def for_a_person(loop: Loop) -> list[str]:
    entries = loop.results.standing.agenda.for_a_person if loop.results.standing.agenda else []
    lines = questions_to_user(loop)
    lines += ["Waiting for you (`loopctl tasks answer TASK TEXT`):"] if entries else []
    for entry in entries[:_NAMED]:
        edits = f" (its edits: checkpoint {entry.checkpoint})" if entry.checkpoint else ""
        lines.append(f"  {shorten(entry.task.name, 100)}: {shorten(entry.question_put, 400)}{edits}")
    if len(entries) > _NAMED:
        lines.append(f"  and {len(entries) - _NAMED} more (`loopctl tasks` lists them)")
    return [*lines, *_outside_the_loop(loop)]


def _outside_the_loop(loop: Loop) -> list[str]:
    if not (agenda := loop.results.standing.agenda):
        return []
    lines = [f"{shorten(t.name, 100)} waits for {shorten(t.awaits, 200)}." for t in agenda.held_up[:_NAMED]]
    if others := [f"{task.id} ({task.holder})" for task in agenda.left_to_others]:
        lines.append(f"Left to others: {some_of(others, _NAMED)}.")
    return lines


def advice(loop: Loop) -> list[str]:
    words = _ADVICE.get(loop.status.state, "")
    agenda = loop.results.standing.agenda
    if loop.status.state == "blocked" and agenda and agenda.held_up and not agenda.for_a_person:
        words = "Once what they wait for is closed, go on with /loopctl:resume."
    if loop.status.state == "blocked" and loop.results.standing.awaits_approval:
        words = "Once you have decided, go on with /loopctl:resume."
    if loop.status.state == "blocked" and loop.host.crew and loop.host.crew.held:
        words = "Once that is put right, go on with /loopctl:resume."
    if loop.status.state == "budget" and "time limit" not in (reason := loop.status.reason):
        words = f"Go on with /loopctl:resume --max-{'cost USD' if 'cost' in reason else 'tokens N'}."
    if words and loop.work.unreviewed_tree:
        words += " The work is kept, and is then reviewed without an agent. Add --no-reviewer to skip that."
    elif words and loop.results.standing.objections:
        words += " To overrule the reviewer, add --no-reviewer."
    if loop.host.run:
        words = re.sub(r"/loopctl:resume(?: or `.*`)?([^.]*)", r"`loopctl resume\1`", words)
        if loop.status.state == "complete" and loop.terms.criteria.draft:
            words = "Read the plan, then build it with `loopctl run`."
    if loop.status.state == "complete" and loop.undelivered and not loop.terms.criteria.draft:
        words = "Once that is put right, `loopctl run --continue` tries again."
    return [words] if words else []


def _last_refusals(loop: Loop) -> list[str]:
    """Say why the last claim was sent back, unless the loop's reason does."""
    refusals = [each for each in loop.results.standing.refusals if each.reason not in loop.status.reason]
    lines = [f"  {shorten(refusal_in_brief(each), 600)}" for each in refusals[:_NAMED]]
    lines += [f"  and {len(refusals) - _NAMED} more (`loopctl report` lists them)"] * (len(refusals) > _NAMED)
    return ["The last claim was not accepted:", *lines] if lines else []


def _cautions(loop: Loop) -> list[str]:
    cautions = loop.results.cautions | loop.results.ignored_changes
    lines = [shorten(f"{about}: {text}", 450) for about, text in cautions.items()]
    more = [f"and {len(lines) - _NAMED} more (`loopctl report` lists them)"] * (len(lines) > _NAMED)
    return [*lines[:_NAMED], *more]


def _shortcuts(loop: Loop) -> list[str]:
    still_open = [finding for finding in flatten(loop.results.files) if finding.kind == "shortcut"]
    kinds = " ".join(dict.fromkeys(finding.rule for finding in still_open))
    remedy = "" if loop.is_over else f" (`loopctl allow {kinds}` accepts them)"
    lines: list[str] = []
    noted = loop.results.standing.for_review
    groups = {
        f"Open shortcuts{remedy}:": still_open,
        "For your review:": [finding for finding in noted if finding.rule != "doubt"],
        "Doubts, which stopped nothing:": [finding for finding in noted if finding.rule == "doubt"],
    }
    for heading, findings in groups.items():
        if findings:
            lines += [heading, *(f"  {shorten(finding_line(f), 300)}" for f in findings[:_NAMED])]
        if len(findings) > _NAMED:
            lines.append(f"  and {len(findings) - _NAMED} more (`loopctl status --all` lists them)")
    return lines


def best_lines(loop: Loop) -> list[str]:
    standing = loop.results.standing
    best = f"iteration {standing.best_iteration}" if standing.best_iteration else "the start"
    if name := loop.work.rejected:
        return [f"Restored {best}, the best. The later work is kept: `loopctl checkpoint revert {name}`."]
    if not standing.is_past_its_best:
        return []
    # With a plan, fewer open tasks can make up in the score for what was broken.
    why = f"score {standing.score}, against {standing.best_iteration_score}"
    if standing.score <= standing.best_iteration_score:
        why = f"{sum(standing.debt.values())} new finding(s)"
    return [f"This is worse than {best} ({why}). Restore that with `loopctl checkpoint revert best`."]


def _iteration(loop: Loop) -> str:
    return f"Iteration: {loop.results.standing.iteration}/{loop.terms.limits.max_iterations or '∞'}"


def _next_step(loop: Loop) -> str:
    findings = counted(loop.terms.criteria, loop.results.standing.ledger)
    if loop.results.standing.problems:
        return "Get the checks to run again"
    if loop.terms.criteria.draft:
        return "Go over the plan again"
    if loop.jobs:
        return f"Finish the {len(loop.jobs)} task(s) in hand"
    if loop.host.crew and loop.host.run and loop.host.run.completion:
        return "End the loop"
    if (refusals := loop.results.standing.refusals) and not loop.results.standing.debt:
        return _AFTER_REFUSAL[refusals[0].by]
    if (agenda := loop.results.standing.agenda) and agenda.open and not loop.results.standing.debt:
        verb = "Hand out" if loop.host.crew else "Take one of"
        return f"{verb} {len(agenda.ready)} ready task(s)" if agenda.ready else "Wait for a person"
    if loop.results.standing.needs_no_agent and not (loop.host.run and loop.host.run.wait):
        return "Measure again, with no agent"
    if not findings:
        is_waiting = loop.host.run and loop.host.run.wait and agenda
        return "Wait for new tasks" if is_waiting else "Finish the task, then give the done marker"
    visible = [finding for finding in findings if not finding.hidden]
    kind = findings[0].kind
    amount = sum(finding.kind == kind for finding in visible)
    if not visible:
        return f"Bring {len(findings)} hidden finding(s) back into sight"
    if kind == "shortcut":
        return f"Undo {amount} shortcut(s)"
    is_strict = kind in loop.terms.criteria.strict_kinds or findings[0].source == SECRETS
    which = "remaining" if is_strict else "new"
    hidden = len(findings) - len(visible)
    return f"Fix {amount} {which} {NOUNS[kind]}" + (f", with {hidden} more hidden" if hidden else "")


def _progress(loop: Loop) -> str:
    criteria, standing = loop.terms.criteria, loop.results.standing
    start, score = standing.start_score, standing.score
    if agenda := standing.agenda:
        done = sum(entry.task.done for entry in agenda.entries.values())
        return f"{done} of {done + len(agenda.open)} task(s) done" + ", unverified" * loop.is_unverified
    if criteria.unverified:
        return f"{standing.iteration} pass(es)" if criteria.draft else "unverified"
    if start == 0:
        return f"regression, {score} new finding(s)" if score else "no regression"
    if score > start:
        return f"{max(1, 100 * (score - start) // start)}% regression"
    # Rounding must not announce 100% while something is open.
    return f"{min(round(100 * (start - score) / start), 99 if score else 100)}% improvement"
