"""Feeds a driver with lines, or with the output of its real program."""

import json
import os
import uuid
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from loopctl.runner.drivers.catalogue import DRIVERS
from loopctl.runner.drivers.driver import Request

STREAMS = Path(__file__).parent / "streams"
"""Recorded from the real programs against scripted models. Claude Code's `init` events are shortened."""


@dataclass
class Played:
    live: list
    closing: list
    messages: list

    def of(self, kind):
        return [event for event in (*self.live, *self.closing) if isinstance(event, kind)]


def driver(agent, folder=Path("/project"), **fields):
    usual = {"prompt": "Go.", "session": str(uuid.uuid4()), "scratch": folder, "plugin": folder / "plugin"}
    return DRIVERS[agent](Request(folder=folder, **usual | fields))


def recorded(name):
    return [json.loads(line) for line in (STREAMS / f"{name}.jsonl").read_text().splitlines()]


def play(agent, lines, code=0, errors="", **fields):
    return _feed(driver(agent, **fields), lines, code, errors)


def run_real(agent, box, **fields):
    subject = driver(agent, box.root, scratch=box.base, **fields)
    with mock.patch.dict(os.environ, box.env, clear=True):
        invocation = subject.invocation()
    result = box.run(*invocation.argv, stdin=subject.request.prompt, **invocation.env)
    return _feed(subject, result.stdout.splitlines(), result.returncode, result.stderr)


def _feed(subject, lines, code, errors):
    texts = [line if isinstance(line, str) else json.dumps(line) for line in lines]
    live = [event for text in texts for event in subject.read(text)]
    return Played(live, list(subject.close(code, errors)), subject.messages())
