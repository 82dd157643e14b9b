"""Puts the agent together for one command, and sees its session through to a status."""

import contextlib
import os
import signal
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from loopctl.agent import session_checkpoints
from loopctl.agent.briefing import describe_workspace, read_agents_file
from loopctl.agent.conversation import Conversation
from loopctl.agent.edit_checks import LoopServers, OwnServers
from loopctl.agent.model_choice import Choice
from loopctl.agent.output import Output
from loopctl.agent.permission import Permission
from loopctl.agent.providers import Provider
from loopctl.agent.sessions import Corrupt, Session, Sessions
from loopctl.agent.tools import Tools
from loopctl.agent.turns import Ending, Turns
from loopctl.errors import explain
from loopctl.guard.policy import Policy
from loopctl.loop import checkpoints
from loopctl.loop.guarding import policy_for
from loopctl.loop.setup import make_scope
from loopctl.model.loop import Loop
from loopctl.model.scope import Scope
from loopctl.settings.loading import Settings
from loopctl.workspace.checkpoints import Checkpoints
from loopctl.workspace.project import find_project, new_id
from loopctl.workspace.store import Store

_EXIT_CODES = {"done": 0, "answered": 0, "turns": 4, "budget": 4, "blocked": 5}


@dataclass(frozen=True)
class Job:
    workspace: Path
    prompt: str
    choice: Choice
    settings: Settings
    context: Sequence[str] = ()
    resumed: str = ""
    is_dry: bool = False
    asks: bool = True
    loop_session: str = ""
    """Set by `loopctl run`, whose daemon knows the agent by it."""
    is_read_only: bool = False

    @property
    def is_saved(self) -> bool:
        return not (self.is_dry or self.is_read_only)


def run_job(job: Job, sessions: Sessions, output: Output) -> int:
    """Do the job, and return the exit code. Raises Corrupt first, if the session cannot be resumed."""
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.ExitStack() as stack:
        if job.resumed and not job.is_dry:
            stack.enter_context(sessions.lock(job.resumed))
        return _JobRun(job, sessions, output, stack).run()


class _JobRun:
    def __init__(self, job: Job, sessions: Sessions, output: Output, stack: contextlib.ExitStack) -> None:
        self._job, self._sessions, self._output = job, sessions, output
        self._store = Store(project := find_project(job.workspace, past_loops=False))
        loop = self._store.load() if job.loop_session else None
        self._loop = loop = loop if loop and loop.belongs_to(job.loop_session) else None
        scope = loop.terms.scope if loop else make_scope(project.root, job.workspace, job.settings)
        session, conversation = self._open()
        if job.settings.checkpoint and not self._loop:
            checkpoints.check_unused(self._store, job.settings.checkpoint)
        # A reviewer's prompt names every changed file, and has their diffs already.
        named = "" if job.is_read_only else job.prompt
        observed, self._summary = describe_workspace(scope, named, job.context)
        if not job.resumed:
            conversation.say(f"{job.prompt}\n\n---\n\nThe workspace as you find it:\n\n{observed}")
        elif job.prompt or job.context or session.status != "interrupted":
            conversation.say(f"{job.prompt or 'Go on.'}" + f"\n\n---\n\n{observed}" * bool(job.context))
        else:
            conversation.say("You were interrupted. Go on, after checking how far you had got.")
        output.session = session.id
        if job.is_saved:
            sessions.create(session)
            output.log = sessions.folder(session.id) / "log.jsonl"
            if not job.resumed:
                stack.enter_context(sessions.lock(session.id))
        provider = Provider(job.choice, lambda text: output("warning", text))
        timeout = job.settings.command_timeout
        verifier = LoopServers(project, job.loop_session) if loop else OwnServers(scope, timeout)
        stack.callback(provider.close)
        stack.callback(verifier.close)
        permission = Permission(self._policies(scope), output, self._checkpoint, job.asks)
        tools = Tools(
            scope, job.settings, permission, output, verifier, job.is_dry, bool(loop), job.is_read_only
        )
        choice, saved_in = job.choice, sessions if job.is_saved else None
        session = session.but(status="in_progress", summary="", provider=choice.provider, model=choice.model)
        self._turns = Turns(session, conversation, provider, tools, job.settings, output, saved_in)

    def run(self) -> int:
        job, turns, output = self._job, self._turns, self._output
        try:
            turns.save()
            session = f"{'Resuming session' if job.resumed else 'Session'} {turns.session.id}"
            how = "Dry run" if job.is_dry else session
            output("observe", f"{how}, with {job.choice.describe()}: {self._summary}")
            if job.settings.checkpoint and not job.is_dry and not self._loop:
                self._checkpoint("", job.settings.checkpoint)
            ending = turns.run()
        except KeyboardInterrupt:
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, signal.SIG_IGN)
            turns.save(status="interrupted")
            text = f"Interrupted. Go on with `loopctl agent --resume {turns.session.id}`."
            output("failed", text, cause="interrupted")
            return 130
        except Exception as error:
            ending = Ending("other", explain(error))
        status = "done" if ending.cause in ("done", "answered") else "failed"
        turns.save(status=status, summary=ending.text)
        lead = "Blocked, since nobody is there to answer: " if ending.cause == "blocked" else ""
        output(
            status,
            "The model has answered." if ending.cause == "answered" else lead + ending.text,
            cause=ending.cause,
            marker=_marker(self._loop, ending),
            retry_after=ending.retry_after,
            turns=turns.session.turns,
            tokens=turns.session.tokens,
        )
        return _EXIT_CODES.get(ending.cause, 1)

    def _open(self) -> tuple[Session, Conversation]:
        job = self._job
        if job.resumed:
            session = self._sessions.load(job.resumed)
            try:
                later = f"\n\n# The user said later\n\n{job.prompt}" if job.prompt else ""
                return session.but(brief=session.brief + later), Conversation(session.messages)
            except ValueError as error:
                raise Corrupt(f"session {job.resumed} is damaged.") from error
        session = Session(
            id=new_id(),
            workspace=str(job.workspace),
            prompt=job.prompt,
            brief=job.prompt + read_agents_file(job.workspace),
            provider=job.choice.provider,
            model=job.choice.model,
            base_url=job.settings.base_url,
            has_key=bool(job.choice.key),
            loop=self._loop.id if self._loop else "",
            started_at=time.time(),
        )
        return session, Conversation()

    def _policies(self, scope: Scope) -> list[Policy]:
        job, project = self._job, self._store.project
        variables = {name: value for name, value in os.environ.items() if name in ("HOME", "TMPDIR")}
        own = Policy(job.workspace, Path.home(), project.home, variables=variables, strict=True)
        if job.workspace == project.root:
            own = replace(own, ignore=scope.ignore)
        if self._loop:
            return [own, policy_for(self._store, self._loop, variables)]
        return [replace(own, protect=job.settings.protect, blocklist=job.settings.block)]

    def _checkpoint(self, label: str, name: str = "") -> None:
        store = self._store
        files = checkpoints.present(store, self._loop)
        present = session_checkpoints.attach(store.project, files, self._turns.present)
        name = name or checkpoints.timed(store, f"before-{label}")
        Checkpoints(store.project).add(present.but(name=name, is_named=not label))
        self._output("checkpoint", name, name=name)


def _marker(loop: Loop | None, ending: Ending) -> str:
    """Return the marker for an ending in a loop, where it is only a claim, made as any agent makes one."""
    if loop and ending.cause == "done":
        return loop.terms.criteria.done_marker
    question = " ".join(ending.text.replace('"', "&quot;").split())[:2000]
    return f'<loopctl:blocked reason="{question}" />' if loop and ending.cause == "blocked" else ""
