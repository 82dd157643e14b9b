"""What each edit fixed or broke: from servers of the agent's own, or in a loop from its daemon."""

import json
from collections.abc import Sequence
from pathlib import Path

from loopctl.checks.warm import Look, WarmChecks
from loopctl.daemon.client import Daemon
from loopctl.judge.ledger import compare, revise
from loopctl.messages.feedback import edit_feedback
from loopctl.model.findings import ByFile, Finding, flatten
from loopctl.model.outcomes import Measured, Unavailable
from loopctl.model.scope import Scope
from loopctl.source.imports.quick import Importers
from loopctl.workspace.json_values import Data
from loopctl.workspace.project import Project

_MOST_IMPORTERS = 20
_DAEMON_SECONDS = 100


class OwnServers:
    """Checks only the files that the agent touches, and those that import them."""

    def __init__(self, scope: Scope, timeout: float) -> None:
        self._root, self._checks = Path(scope.root), WarmChecks(scope, timeout)
        self._importers = Importers(self._root)
        self._files: ByFile = {}
        self._start: list[Finding] = []
        self._watched: set[str] = set()
        self._in_hand: list[str] = []
        self._told: set[str] = set()

    def before(self, file: Path | None) -> None:
        """Take note that a tool is about to change this file, or a command any."""
        self._importers.forget((look := self._checks.look()).changes.paths)
        if file is None:
            self._in_hand = sorted(self._watched)
        else:
            path = file.relative_to(self._root).as_posix()
            kin = [other for other in self._checks.paths if Path(other).suffix == file.suffix]
            self._in_hand = [path, *self._importers.of([path], kin)[:_MOST_IMPORTERS]]
        self._files, _ = revise(self._files, self._reports(look, self._in_hand)[0], set())
        self._start += (f for path in set(self._in_hand) - self._watched for f in self._files.get(path, ()))
        self._watched.update(self._in_hand)

    def after(self) -> str:
        look = self._checks.look()
        self._importers.forget(look.changes.paths)
        if not look.changes.paths:
            return ""
        paths = list(dict.fromkeys([*self._in_hand, *sorted(look.changes.created)[:_MOST_IMPORTERS]]))
        self._watched.update(paths)
        reports, problems = self._reports(look, paths)
        self._files, change = revise(self._files, reports, look.changes.deleted)
        untold = [problem for problem in dict.fromkeys(problems) if problem not in self._told]
        self._told.update(untold)
        return edit_feedback(change, untold)

    def new_errors(self) -> list[Finding]:
        broken = compare(self._start, flatten(self._files), {}).broke
        return [found for found in broken if found.kind == "error"]

    def close(self) -> None:
        self._checks.close()

    def _reports(self, look: Look, paths: Sequence[str]) -> tuple[dict[tuple[str, str], Measured], list[str]]:
        checks = self._checks
        reports: dict[tuple[str, str], Measured] = {}
        problems = [fault.reason for fault in look.faults]
        rules = checks.scan_rules([path for path in paths if path in checks.tree.files])
        if isinstance(rules, Unavailable):
            problems.append(rules.reason)
        else:
            reports |= {(report.source, path): report for path, report in rules.items()}
        for checker in look.checkers:
            if not any(path.endswith(checker.suffixes) for path in paths):
                continue
            if isinstance(files := checks.files(checker), Unavailable):
                problems.append(files.reason)
                continue
            checks.ask(checker, [path for path in paths if path in files])
            for path in paths:
                outcome = checks.diagnose(checker, path) if path in files else None
                if isinstance(outcome, Unavailable):
                    problems.append(outcome.reason)
                    break
                if outcome:
                    reports[checker.source, path] = outcome
        return reports, problems


class LoopServers:
    """Asks as Claude Code's hook does, so shortcuts are reported too."""

    def __init__(self, project: Project, session: str) -> None:
        self._daemon = Daemon(project)
        self._request = {"session_id": session, "hook_event_name": "PostToolUse"}

    def before(self, file: Path | None) -> None:
        self._request["tool_name"] = "Write" if file else "Bash"

    def after(self) -> str:
        try:
            reply = self._daemon.ask("tool", json.dumps(self._request).encode(), _DAEMON_SECONDS)
            answer = Data(json.loads(reply or "{}"))
        except (OSError, ValueError):
            return "Not measured: the checkers did not answer."
        return answer["hookSpecificOutput"]["additionalContext"].text or answer["systemMessage"].text

    def new_errors(self) -> list[Finding]:
        """Return none, since they are for the loop's judge."""
        return []

    def close(self) -> None:
        pass
