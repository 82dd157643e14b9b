"""Chooses the agent program, and puts a loop's terms to its driver."""

import shutil
import uuid
from pathlib import Path

from loopctl.errors import LoopctlError, UsageError
from loopctl.hosts.claude.install import plugin_source
from loopctl.loop.planning import folder_of
from loopctl.model.loop import Loop
from loopctl.model.run import Agent
from loopctl.runner.drivers.catalogue import BUILTIN, COMMAND, DRIVERS
from loopctl.runner.drivers.driver import Driver, Request
from loopctl.runner.shares import LEAST_COST
from loopctl.settings.loading import Settings
from loopctl.tasks.formats import BEADS
from loopctl.tools.index import CHECKERS
from loopctl.workspace import processes
from loopctl.workspace.keys import withhold_keys

# The detected command names an interpreter by its path, which no agent would type.
_PYTEST = ("pytest", "python -m pytest", "python3 -m pytest")
# Where there are no tests yet, one of these is likely to judge the first that are written.
_USUAL = (*_PYTEST, "npm test", "go test", "cargo test")
_MOST_PROOFS = 100
_BEADS = ("bd ready", "bd list", "bd show", "bd comments", "bd update", "bd close", "bd create", "bd dep")


def choose_agent(settings: Settings, *, skip_permissions: bool) -> Agent:
    name = COMMAND if settings.agent_command else settings.agent
    if name not in DRIVERS or (name == COMMAND and not settings.agent_command):
        names = ", ".join(each for each in DRIVERS if each != COMMAND)
        raise UsageError(f"--agent cannot be {name!r:.80}: choose from {names}, or give --agent-command CMD.")
    named = {"--provider": settings.provider, "--base-url": settings.base_url} if name == BUILTIN else {}
    agent = Agent(
        name=name,
        command=settings.agent_command or "",
        model=settings.model,
        arguments=(*(f"{flag}={value}" for flag, value in named.items() if value), *settings.agent_arg),
        allowed_tools=settings.allow_tool,
        skip_permissions=skip_permissions,
    )
    withhold_keys_for(agent)
    refuse_unenforceable_caps(agent, settings.max_cost, settings.max_tokens)
    return agent


def withhold_keys_for(*agents: Agent) -> None:
    """For the built-in agent, take the API keys out of the environment of tests, checks and hooks."""
    if any(agent.name == BUILTIN for agent in agents):
        withhold_keys()


def refuse_unenforceable_caps(agent: Agent, cost: float, tokens: float) -> None:
    driver, who = DRIVERS[agent.name], "an --agent-command" if agent.command else agent.name
    if tokens and not driver.reports_tokens:
        raise UsageError(f"--max-tokens cannot be enforced, since {who} reports no tokens. Use --max-time.")
    if cost and not driver.reports_cost:
        other = "--max-tokens" if driver.reports_tokens else "--max-time"
        raise UsageError(f"--max-cost cannot be enforced, since {who} reports no cost. Use {other}.")


def refuse_unless_installed(agent: Agent, folder: Path, scratch: Path, flag: str = "--agent") -> None:
    """Raise if the agent cannot start. This comes before the baseline, which may take minutes."""
    invocation = _driver(agent, "", folder, scratch, [], None).invocation()
    if agent.name == BUILTIN:
        checked = processes.run([*invocation.argv, "--check"], folder, 60, env=invocation.secrets)
        if checked.code != 0:
            raise UsageError(checked.output.strip().removeprefix("loopctl: "))
    if not shutil.which(program := invocation.argv[0]):
        raise LoopctlError(f"the `{program}` command was not found. Install it, or choose another {flag}.")


def driver_for(loop: Loop, agent: Agent, prompt: str, scratch: Path, cost_left: float | None) -> Driver:
    criteria, scope = loop.terms.criteria, loop.terms.scope
    checkers = [CHECKERS[name] for name in scope.required if name in CHECKERS]
    suites = [suite.command for suite in criteria.suites] or filter(None, [criteria.test_command])
    checks = [
        *suites,
        *(_PYTEST if any("pytest" in suite.command for suite in criteria.suites) else ()),
        *(_USUAL if "test" in criteria.kinds and not criteria.test_command else ()),
        *criteria.checks,
        *_proofs_at_hand(loop),
        *scope.commands,
        *(command for checker in checkers for command in checker.agent_may_run),
        *(_BEADS if criteria.plan == BEADS else ()),
    ]
    left = None if cost_left is None else max(LEAST_COST, cost_left)
    return _driver(agent, prompt, folder_of(loop.terms.scope), scratch, checks, left)


def _proofs_at_hand(loop: Loop) -> list[str]:
    """Return the proofs of the first ready tasks. All of a long plan's might not fit on a command line."""
    if not (agenda := loop.results.standing.agenda):
        return []
    return [command for number in agenda.ready for command in agenda.proofs_of(number)][:_MOST_PROOFS]


def _driver(
    agent: Agent, prompt: str, folder: Path, scratch: Path, checks: list[str], cost_left: float | None
) -> Driver:
    request = Request(
        prompt=prompt,
        folder=folder,
        session=str(uuid.uuid4()),
        scratch=scratch,
        plugin=plugin_source(),
        checks=checks,
        cost_left=cost_left,
        **agent.model_dump(exclude={"name"}),
    )
    return DRIVERS[agent.name](request)
