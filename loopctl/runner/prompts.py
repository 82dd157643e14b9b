"""What each new agent is sent: the user's prompt, the handover, and the protocol."""

import os
from pathlib import Path

from loopctl.errors import LoopctlError, UsageError
from loopctl.loop.planning import folder_of, plan_of, read_tasks
from loopctl.messages.feedback import criteria_line, judges, method, open_findings, refusal_lines, ways_out
from loopctl.messages.plan import DECISIONS, about_claims, job_lines, plan_lines, plan_protocol
from loopctl.messages.status import status_text
from loopctl.messages.steering import last_attempt, notes_to_agent
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Unavailable
from loopctl.model.plan_state import Given
from loopctl.model.run import Run
from loopctl.printing import shorten, some_of
from loopctl.secrets.local import learn_secrets
from loopctl.secrets.tokens import mask_secrets
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store
from loopctl.workspace.text import read_document, read_text

STARTERS = Path(__file__).parent / "starters"
BUILD_PROMPTS = ("PROMPT_build.md", "PROMPT.md", "prompt.md", ".ralph/PROMPT.md", "RALPH.md")
PLAN_PROMPTS = ("PROMPT_plan.md",)
LONGEST_SPEC = 1000
_FINDINGS_ROOM = 5000
_DECISIONS_ROOM = 3000
_FILES_NAMED = 15
_WITHOUT_PLAN = """\
You are one agent in a relay, with no memory of the ones before you. Read `AGENTS.md` if it exists, then
fix the open findings below, one cause at a time. Search the code before you write any: do not assume that
something is not implemented yet. Cover what you change with unit or property tests. End with two or three
sentences for the next agent: what you did, and what you tried that did not work."""


def usual_prompt(folder: Path, *, drafts: bool) -> str:
    names = PLAN_PROMPTS if drafts else BUILD_PROMPTS
    return next((name for name in names if (folder / name).is_file()), "")


def read_prompt(folder: Path, name: str) -> str:
    try:
        text = read_document(folder / name)
    except OSError as error:
        raise UsageError(
            f"the prompt file {name} cannot be read ({error.strerror}). Check the path."
        ) from error
    if not text.strip():
        raise UsageError(f"the prompt file {name} is empty. Write the prompt in it, or remove it.")
    return text


def long_specs(folder: Path) -> list[str]:
    specs = (Path(parent, name) for parent, _, names in os.walk(folder / "specs") for name in sorted(names))
    return [
        spec.relative_to(folder).as_posix()
        for spec in specs
        if spec.suffix.lower() in (".md", ".txt") and spec.is_file() and _lines(spec) > LONGEST_SPEC
    ]


def compose(store: Store, loop: Loop, run: Run, tree: str) -> str:
    """Write the next agent's prompt. `tree` is a snapshot of the files as they are.

    Credentials are masked in all but the user's own words.
    """
    learn_secrets(loop.terms.scope.root, loop.terms.scope.folder)
    prompt = loop.terms.task
    if run.is_built_in and loop.terms.criteria.draft:
        prompt = read_text(STARTERS / PLAN_PROMPTS[0])
    elif run.is_built_in:
        prompt = read_text(STARTERS / BUILD_PROMPTS[0]) if loop.terms.criteria.plan else _WITHOUT_PLAN
    handover = map(mask_secrets, [*_handover(store, loop, run, tree), last_attempt(loop)])
    parts = [prompt, notes_to_agent(loop), "---\n\n# Handover from loopctl", *handover, "# Protocol"]
    return "\n\n".join([*filter(None, [*parts, *_protocol(loop, run)])]) + "\n"


def _handover(store: Store, loop: Loop, run: Run, tree: str) -> list[str]:
    parts = [status_text(loop)]
    if run.unfinished:
        parts.append(
            f"The last agent did not finish: {run.unfinished}. Do not assume that its work is complete "
            "or right. Look at what it left, and finish or undo that first. The figures above may be older."
        )
    if run.history:
        parts.append("\n".join(["What the last agents did:", *run.history]))
    if agenda := loop.results.standing.agenda:
        if (entry := agenda.entries.get(agenda.next_number)) and entry.is_escalating and not agenda.given:
            agenda = agenda.but(given=Given(number=agenda.next_number, last_number=agenda.last_number))
        tasks = read_tasks(loop)
        details = {} if isinstance(tasks, Unavailable) else {task.key: task.detail for task in tasks}
        parts.append("\n".join(plan_lines(loop.terms.criteria.plan or "", agenda, details, 300)))
    parts.append(_about_the_jobs(store, loop))
    parts.append("\n".join(refusal_lines(loop, _FINDINGS_ROOM)))
    if loop.results.standing.debt:
        parts.append("Earlier work added findings. Nothing is accepted until those are gone.")
    parts += ["\n".join(open_findings(loop, _FINDINGS_ROOM)), _unsettled(store, loop, tree), _decisions(loop)]
    if run.commits and run.commits.refusal:
        parts.append(
            f"Accepted work could not be committed. Put this right if you can:\n{run.commits.refusal}"
        )
    return parts


def _about_the_jobs(store: Store, copy: Loop) -> str:
    if not (assignment := copy.host.assignment):
        return ""
    loop = Store(Project(Path(assignment.origin), store.project.home)).load()
    if not loop or not (own := loop.jobs.get(assignment.job)) or not own.number:
        return ""
    return "\n".join(job_lines(own.slot, [job.task for job in loop.jobs.values() if job.id != own.id]))


def _protocol(loop: Loop, run: Run) -> list[str]:
    if draft := loop.terms.criteria.draft:
        return [
            f"Write the plan in {draft}, as a Markdown checklist with one `- [ ] task` for each piece of "
            "work. Under each, indented, give its acceptance criteria as plain bullets, and a line "
            "Proof: `COMMAND` with a shell command that fails now and exits 0 once the task is done. "
            "loopctl will run it, so it must end by itself and do no harm. Tasks may run side by side, so "
            "begin each with an id and name its dependencies, as in `- [ ] T003 Export orders (depends on "
            "T001, T002)`. Name only those that it needs. Change no code: any such "
            "change is taken back. Planning ends when an agent leaves the plan as it found it, so if it is "
            "right and whole, do not reword it.",
            f"{ways_out(loop)} on its own line.",
        ]
    commits = "loopctl commits accepted work, so you need not." if run.commits else ""
    return [
        f"When you end, loopctl measures the project itself. {criteria_line(loop)} {commits}".strip(),
        mask_secrets("\n".join([*judges(loop), *_other_commands(run)])),
        plan_protocol(
            plan_of(loop).tick_instruction(),
            claims=about_claims(loop),
            has_proofs=bool(loop.proof_commands),
        )
        if loop.terms.criteria.plan
        else "",
        method(loop),
        f"Nobody is here to answer questions. {ways_out(loop)} on its own line.",
    ]


def _other_commands(run: Run) -> list[str]:
    if run.agent.command or run.agent.skip_permissions:
        return []
    tools = "".join(f", and to use {tool}" for tool in run.agent.allowed_tools)
    own = "`loopctl status`, `loopctl tasks` and the git commands that only read"
    return [shorten(f"You are also allowed to run {own}{tools}. Other commands may be refused.", 1000)]


def _unsettled(store: Store, loop: Loop, tree: str) -> str:
    paths = sorted(Snapshots(store.project).differences(loop.work.settled_tree, tree).paths)
    if not paths:
        return "No file has changed since the start or the last accepted work."
    return shorten(f"Changed, and not accepted yet: {some_of(paths, _FILES_NAMED)}", 2000)


def _decisions(loop: Loop) -> str:
    try:
        text = mask_secrets(read_prompt(folder_of(loop.terms.scope), DECISIONS).strip())
    except LoopctlError:
        return ""
    whole = "" if len(text) <= _DECISIONS_ROOM else " ends like this. Read all of it"
    return f"{DECISIONS}{whole}:\n" + "\n".join(f"> {line}" for line in text[-_DECISIONS_ROOM:].split("\n"))


def _lines(file: Path) -> int:
    try:
        return len(read_text(file).removesuffix("\n").split("\n"))
    except OSError:
        return 0
