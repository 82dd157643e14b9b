"""Applies a schema in a process of its own, since a pattern or a $ref can make that take for ever."""

import contextlib
import json
import resource
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from loopctl.checks.check import Context
from loopctl.formats.output import encodable
from loopctl.model.durations import format_duration
from loopctl.model.outcomes import Outcome, Unavailable
from loopctl.workspace import processes
from loopctl.workspace.limits import DEEPEST

_MOST_MEMORY = 2 << 30
_CALLS_PER_LEVEL = 25


@dataclass(frozen=True)
class Schema:
    file: str
    schema: str

    def run(self, at: Context) -> Outcome:
        with tempfile.NamedTemporaryFile(prefix="loopctl-schema-") as answer:
            order = json.dumps([self.file, self.schema, str(at.root), str(at.folder), answer.name])
            ran = processes.run([sys.executable, "-E", "-P", "-m", __name__, order], at.root, at.timeout)
            if ran.code == 0:
                return TypeAdapter[Outcome](Outcome).validate_json(answer.read())
        if ran.code is None:
            fault = f"did not finish on {self.file} in {format_duration(at.timeout)}"
            remedy = "look for a `pattern` that backtracks or a `$ref` that loops, or raise --command-timeout"
        else:
            fault = f"could not be applied to {self.file} ({ran.complaint.splitlines()[-1]})"
            remedy = "fix the schema"
        reason = encodable(f"The schema {self.schema} {fault}: {remedy}.")
        return Unavailable(source="schema", kinds=("schema",), reason=reason)


def _main() -> None:
    from loopctl.checks.schemas import check_schema

    file, schema, root, folder, answer = json.loads(sys.argv[1])
    sys.setrecursionlimit(_CALLS_PER_LEVEL * DEEPEST)
    # It is refused where the limit is lower already, and on some macOS.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, _MOST_MEMORY))
    outcome = check_schema(file, schema, root=Path(root), folder=Path(folder))
    Path(answer).write_bytes(outcome.model_dump_json().encode())


if __name__ == "__main__":
    _main()
