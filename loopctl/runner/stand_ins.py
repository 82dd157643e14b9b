"""Makes the agents of --fallback and --escalate from their names, and checks that they can work."""

import itertools
import tempfile
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from loopctl.errors import LoopctlError, UsageError
from loopctl.model.run import Agent, Run
from loopctl.model.terms import Limits
from loopctl.runner.agents import refuse_unenforceable_caps, refuse_unless_installed, withhold_keys_for
from loopctl.runner.drivers.catalogue import BUILTIN, COMMAND
from loopctl.runner.reviewer.choice import named_agent
from loopctl.runner.rota import key_of
from loopctl.settings.loading import load_settings
from loopctl.settings.values import NO_AGENT, Settings
from loopctl.workspace.project import find_project

_MODEL_OPTIONS = ("--model", "-m")


def with_stand_ins(run: Run, settings: Settings, limits: Limits | None = None) -> Run:
    """Put in the agents that the settings name, and keep the others. `limits` are a resumed loop's."""
    first, given = run.agent, settings.model_fields_set
    cost = limits.max_cost if limits and "max_cost" not in given else settings.max_cost
    tokens = limits.max_tokens if limits and "max_tokens" not in given else settings.max_tokens
    for role in ("fallback", "escalate"):
        with _about(role):
            name: str | None = getattr(settings, role)
            agent: Agent | None = _named(name, first, settings) if name else getattr(run, role)
            if agent:
                refuse_unenforceable_caps(agent, cost, tokens)
                agent = agent.but(allowed_tools=first.allowed_tools, skip_permissions=first.skip_permissions)
            run = run.but(**{role: agent})
    if run.fallback and key_of(run.fallback) == key_of(first):
        raise UsageError(
            "--fallback names the first agent, whose limits it would share. "
            f"Give another program or model, or --fallback {NO_AGENT}."
        )
    withhold_keys_for(*run.agents)
    return run


def refuse_unless_stand_ins_can_start(run: Run, folder: Path) -> None:
    for role, agent in (("fallback", run.fallback), ("escalate", run.escalate)):
        if agent:
            with _about(role), tempfile.TemporaryDirectory() as scratch:
                if agent.name == BUILTIN != run.agent.name and not agent.model:
                    _refuse_anothers_model(folder)
                refuse_unless_installed(agent, folder, Path(scratch), f"--{role}")


def _refuse_anothers_model(folder: Path) -> None:
    """The built-in agent reads the settings files itself, and would take their model for its own."""
    if load_settings(find_project(folder, past_loops=False).root, folder, {}).model:
        raise UsageError("the model in the settings is the first agent's. Name one, as in builtin:MODEL.")


def _named(text: str, first: Agent, settings: Settings) -> Agent | None:
    """Return the agent for AGENT[:MODEL]. Only the first agent's own program gets its arguments."""
    name, _, model = text.partition(":")
    if name == NO_AGENT:
        return None
    if name == first.name:
        return first.but(model=model or None, arguments=_without_model(first))
    if name == COMMAND:
        raise UsageError("`command` stands for --agent-command, and there is none. Name a program.")
    return named_agent(name, model or None, settings)


def _without_model(agent: Agent) -> tuple[str, ...]:
    if agent.command:
        return agent.arguments
    return tuple(
        word
        for before, word in itertools.pairwise(["", *agent.arguments])
        if before not in _MODEL_OPTIONS and word.partition("=")[0] not in _MODEL_OPTIONS
    )


@contextmanager
def _about(role: str) -> Generator[None]:
    """Say in a refusal which agent it is about."""
    try:
        yield
    except LoopctlError as error:
        raise type(error)(f"--{role}: {error}") from error
