"""Chooses who reviews, and makes sure that it can start."""

import shutil
from pathlib import Path

from loopctl.errors import LoopctlError, UsageError
from loopctl.model.loop import Loop
from loopctl.model.run import Agent, Run
from loopctl.runner.drivers.catalogue import BUILTIN, COMMAND, DRIVERS
from loopctl.runner.reviewer.asking import Reader
from loopctl.settings.loading import Settings
from loopctl.workspace import processes
from loopctl.workspace.keys import withheld_keys

_IN_A_SESSION = Agent(name="claude")


def choose_reviewer(settings: Settings, usual: Agent | None) -> Agent | None:
    """Return the reviewer, if there is to be one. `usual` reviews unless another is named."""
    name, model = settings.reviewer, settings.reviewer_model
    if sum(map(bool, (name, settings.reviewer_command, settings.no_reviewer))) > 1:
        raise UsageError(
            "--reviewer, --reviewer-command and --no-reviewer exclude each other. Give one of them."
        )
    if settings.no_reviewer:
        return None
    if command := settings.reviewer_command:
        return Agent(name=COMMAND, command=command, model=model)
    if name is None and not model:
        return None if usual is None or usual.command else _reading(usual, None)
    if name is None and usual and usual.command:
        raise UsageError("--reviewer-model names no program. Give --reviewer or --reviewer-command too.")
    usual = usual or _IN_A_SESSION
    if name == COMMAND or (name and name not in DRIVERS):
        names = ", ".join(each for each in DRIVERS if each != COMMAND)
        raise UsageError(
            f"--reviewer cannot be {name!r:.80}: choose from {names}, or give --reviewer-command."
        )
    if name is None or name == usual.name:
        return _reading(usual, model)
    return named_agent(name, model, settings)


def named_agent(name: str, model: str | None, settings: Settings) -> Agent:
    """Return the program with no arguments but those by which the built-in agent finds its server."""
    server = {"--provider": settings.provider, "--base-url": settings.base_url} if name == BUILTIN else {}
    return Agent(name=name, model=model, arguments=tuple(f"{k}={v}" for k, v in server.items() if v))


def choose_explainer(settings: Settings, loop: Loop | None) -> Agent:
    """Return the reviewer that is named, or else the latest loop's, or the agent that a run would use."""
    if loop and loop.terms.reviewer and not settings.names_a_reviewer:
        return loop.terms.reviewer
    is_known = settings.agent in DRIVERS and settings.agent != COMMAND
    usual = named_agent(settings.agent, settings.model, settings) if is_known else _IN_A_SESSION
    if loop and loop.host.run and not loop.host.run.agent.command:
        usual = loop.host.run.agent
    return choose_reviewer(settings.model_copy(update={"no_reviewer": False}), usual) or usual


def refuse_unless_it_can_start(reviewer: Agent, folder: Path) -> None:
    if reviewer.name == BUILTIN:
        argv = Reader(reviewer, folder).driver("", folder).read_only_invocation().argv
        if (checked := processes.run([*argv, "--check"], folder, 60, env=withheld_keys())).code != 0:
            raise UsageError(f"the reviewer cannot start: {checked.output.strip().removeprefix('loopctl: ')}")
    elif not reviewer.command and not shutil.which(reviewer.name):
        raise LoopctlError(
            f"the reviewer's `{reviewer.name}` command was not found. Install it, or give another --reviewer."
        )


def uncounted_cost(reviewer: Agent | None, settings: Settings) -> list[str]:
    """Return a note for each cap that cannot count what the reviewer spends."""
    if reviewer is None:
        return []
    driver = DRIVERS[reviewer.name]
    blind = {
        "--max-cost": settings.max_cost and not driver.reports_cost,
        "--max-tokens": settings.max_tokens and not driver.reports_tokens,
    }
    return [
        f"The reviewer reports no figure for {cap} to count." for cap, is_blind in blind.items() if is_blind
    ]


def stand_in_for(reviewer: Agent, run: Run | None) -> Agent | None:
    """Return who reviews while the reviewer cannot: the fallback, if the reviewer is the first program."""
    if not (run and run.fallback) or reviewer.command or reviewer.name != run.agent.name:
        return None
    return _reading(run.fallback, None)


def _reading(agent: Agent, model: str | None) -> Agent:
    """Return the agent with what it needs to reach a model, and none of its permissions."""
    arguments = DRIVERS[agent.name].model_arguments(agent.arguments, keeps_model=not model)
    return Agent(name=agent.name, model=model or agent.model, arguments=arguments)
