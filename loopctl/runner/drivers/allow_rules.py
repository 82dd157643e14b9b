"""What an agent may do, in Claude Code's rule syntax, and the rules that a refused command lacked."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from ast_grep_py import SgNode, SgRoot

from loopctl.errors import UsageError
from loopctl.runner.drivers.driver import Request
from loopctl.shell.parsing import parse
from loopctl.tools import index

_GIT = "status diff log show blame grep ls-files ls-tree rev-parse rev-list cat-file describe shortlog"
_ALWAYS = (
    *(f"loopctl {name}" for name in ("status", "check", "tasks", "checkpoint show")),
    *(f"git {name}" for name in (*_GIT.split(), "merge-base", "stash list", "branch --show-current")),
)
_RULE = re.compile(r"([A-Za-z][\w.*-]*)(?:\((.+)\))?", re.S)
_SEPARATE = re.compile(r"(?:[^\s,(]|\((?:\\.|\([^()]*\)|[^()])*\)|\(.*)+", re.S)
_WITH_SUBCOMMANDS = "apt apt-get brew bun docker gh git loopctl make npm pip pip3 pnpm poetry uv yarn"


@dataclass(frozen=True)
class Rule:
    tool: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.tool}({self.detail})" if self.detail else self.tool

    @property
    def prefix(self) -> str | None:
        """For `Bash(words:*)` and `Bash(words *)`: the words."""
        return self.command[:-2] if self.command.endswith((":*", " *")) else None

    @property
    def command(self) -> str:
        return re.sub(r"\\([()\\])", r"\1", self.detail)

    @property
    def globs(self) -> list[str]:
        """The commands that a Bash rule allows."""
        return [self.command or "*"] if self.prefix is None else [self.prefix, f"{self.prefix} *"]

    @property
    def mcp(self) -> tuple[str, str] | None:
        """The server, and its tool or `*`."""
        server, _, tool = self.tool.removeprefix("mcp__").partition("__")
        return (server, tool or "*") if self.tool.startswith("mcp__") and server else None


def rules_of(request: Request) -> list[Rule]:
    commands = [" ".join(words) for line in (*request.checks, *_ALWAYS) for words in _typed(line)]
    return list(dict.fromkeys([*map(_starting_with, commands), *added_rules(request)]))


def added_rules(request: Request) -> list[Rule]:
    """Return the rules of --allow-tool. As in Claude Code, one value may list several."""
    return [_rule(text) for value in request.allowed_tools for text in _SEPARATE.findall(value) or [value]]


def native_name(rule: Rule, agent: str, tools: Mapping[str, str]) -> str:
    """Return the agent's own name for the rule's tool, from `tools`. Raises UsageError if it has none."""
    if rule.detail:
        raise unsupported(rule, agent, f"Only Bash takes a pattern there: allow all of {rule.tool}.")
    if not (rule.mcp or rule.tool in tools or rule.tool.islower()):
        raise unsupported(rule, agent, f"Use {', '.join(tools)}, mcp__SERVER or its name for a tool.")
    return tools.get(rule.tool, rule.tool)


def unsupported(rule: Rule, agent: str, advice: str) -> UsageError:
    return UsageError(f"{as_flags([rule])} cannot be honoured by {agent}. {advice}")


def as_flags(rules: Iterable[Rule]) -> str:
    return " ".join(f"--allow-tool {shlex.quote(str(rule))}" for rule in dict.fromkeys(rules))


def missing_rules(line: str, request: Request, free: Iterable[str] = ()) -> list[Rule]:
    """Return a rule for each command of the line that has none. `free` are programs that need none."""
    globs = [glob for rule in rules_of(request) if rule.tool == "Bash" for glob in rule.globs]
    return [
        _starting_with(" ".join(_head(words)))
        for words in _typed(line)
        if words[0] not in free
        and not any(fnmatchcase(" ".join(words), glob.replace("[", "[[]")) for glob in globs)
    ]


def _rule(text: str) -> Rule:
    if not (match := _RULE.fullmatch(text)):
        raise UsageError(
            f"--allow-tool {shlex.quote(text)} is not a rule. "
            "Write one such as 'Bash(npm install:*)', WebFetch or mcp__playwright."
        )
    return Rule(match[1], "" if match[2] in (None, "*") else match[2])


def _starting_with(command: str) -> Rule:
    return Rule("Bash", re.sub(r"[()\\]", r"\\\g<0>", command) + ":*")


def _typed(line: str) -> list[list[str]]:
    """Return each command's words with the quotes and wrappers that agents match on and `parse` drops."""
    root = SgRoot(line.encode(errors="replace").decode().replace("\0", ""), "bash").root()
    nodes = root.find_all(any=[{"kind": "command"}, {"kind": "declaration_command"}])
    return [words for node in nodes if (words := _words(node))]


def _words(command: SgNode) -> list[str]:
    return [text for node in command.children() if "redirect" not in node.kind() and (text := node.text())]


def _head(words: list[str]) -> list[str]:
    """Return the words up to the program and its subcommand: `uv run pytest`, or `npm install`."""
    commands = parse(" ".join(words)).commands
    if not commands or "script" in commands[-1].within or not commands[-1].words:
        return words
    command = commands[-1]
    length = max(1, len(words) - len(command.words) + 1)
    tool = index.by_program().get(command.name)
    if command.name not in _WITH_SUBCOMMANDS.split() and not (tool and tool.has_subcommands):
        return words[:length]
    following = words[length : length + 1]
    if following and following[0].startswith("-"):
        return words
    return words[: length + (2 if following in (["run"], ["pip"]) else 1)]
