"""loopctl's own agent, through `loopctl agent --output json`."""

import sys
import time
from collections.abc import Iterator

from loopctl.runner.drivers.allow_rules import added_rules, unsupported
from loopctl.runner.drivers.driver import Called, Ended, Event, Failed, Invocation, Notice, Refused
from loopctl.runner.drivers.stream import StreamDriver
from loopctl.workspace.json_values import Data
from loopctl.workspace.keys import withhold_keys

_PROGRAM = (sys.executable, "-E", "-P", "-m", "loopctl", "agent", "-", "--output=json")


class Builtin(StreamDriver):
    program = "loopctl agent"
    reports_cost = True
    model_options = r"--(provider|base-url|max-turns)=.*|--(deepseek|anthropic|openai|gemini)"
    _has_stopped_short = False

    def invocation(self) -> Invocation:
        request, commands = self.request, list(self.request.checks)
        for rule in added_rules(request):
            if rule.tool != "Bash" or "*" in (rule.prefix or rule.command):
                raise unsupported(rule, "the built-in agent", "It takes Bash, and 'Bash(WORDS:*)'.")
            commands.append(rule.prefix or rule.command or "*")
        argv = [
            *_PROGRAM,
            f"--loop-session={request.session}",
            *(f"--allow-command={each}" for each in commands),
        ]
        argv += [f"--model={request.model}"] if request.model else []
        argv += ["--no-confirm"] if request.skip_permissions else []
        return Invocation([*argv, *request.arguments], secrets=withhold_keys())

    def read_only_invocation(self) -> Invocation:
        return Invocation([*_PROGRAM, "--read-only", *self.request.model_option, *self.request.arguments])

    def _read(self, event: Data) -> Iterator[Event]:
        text, cause = event["text"].text, event["cause"].text
        match event["event"].text:
            case "plan":
                yield from self._say(text)
            case "tool" if event["tool"].text:
                yield Called(event["tool"].text, event["subject"].text)
            case "warning" if event["tool"].text:
                yield Refused(event["tool"].text, event["subject"].text, event["remedy"].text)
            case "warning" | "compact":
                yield Notice(text)
            case "usage":
                yield from self._spend(event.total("tokens"), event["cost"].number)
            case "done" | "failed" if cause in ("done", "answered", "blocked", "gave-up", "turns"):
                self._has_stopped_short = cause not in ("done", "answered")
                yield from self._say("" if cause == "answered" else text)
                yield from self._say(event["marker"].text)
                yield Ended()
            case "failed":
                delay = event["retry_after"].number
                kind = cause if cause in ("limit", "account", "budget") else "other"
                yield from self._fail(Failed(kind, text, time.time() + delay if delay else None))
            case _:
                pass

    def close(self, code: int | None, errors: str) -> list[Event]:
        """Close as any stream does, but being blocked or giving up is no fault, whatever the exit code."""
        return list(super().close(0 if self._has_stopped_short else code, errors))
