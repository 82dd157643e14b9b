"""What the scripted agent runs on rxjs: adds `override` at the first N errors in `loopctl status --json`."""

import json
import sys
from pathlib import Path

errors = [finding for finding in json.load(sys.stdin)["findings"] if finding["kind"] == "error"]
for error in reversed(errors[: int(sys.argv[1])]):
    file = Path(error["path"])
    lines = file.read_text().split("\n")
    line, column = lines[error["line"] - 1], error["column"] - 1
    if error["rule"] == "TS4114":
        lines[error["line"] - 1] = f"{line[:column]}override {line[column:]}"
    elif error["rule"] == "TS4115":
        modifier, rest = line[column:].split(" ", 1)
        lines[error["line"] - 1] = f"{line[:column]}{modifier} override {rest}"
    else:
        # The one error that rxjs has under any settings: a browser type that is now narrower.
        lines[error["line"] - 1] = line.replace("serializer!(x!)", "serializer!(x!) as string")
    file.write_text("\n".join(lines))
