"""Compares the scanner with the real ast-grep command."""

import json
import subprocess
import sys
from pathlib import Path

from loopctl.checks.rules.scanner import RuleScanner
from tests.support.files import write
from tests.support.tiers import needs_full_tier

COMMAND = Path(sys.executable).with_name("ast-grep")
CONFIG = "ruleDirs: [rules]\n"
KINDS = {"error": "error", "warning": "warning", "info": "note", "hint": "note"}


def rule(more="", *, name="r", language="python", match="{pattern: f($A)}"):
    return f"---\nid: {name}\nlanguage: {language}\nrule: {match}\n{more}\n"


def lay_out(root, files):
    write(root, {"sgconfig.yml": CONFIG, **files})
    return [path.relative_to(root).as_posix() for path in root.rglob("*") if not path.is_dir()]


def run_command(folder):
    needs_full_tier("ast-grep command")
    return subprocess.run([COMMAND, "scan", "--json"], cwd=folder, capture_output=True, text=True)


def assert_agreement(root, files):
    paths = lay_out(root, files)
    expected = [
        (m["file"], start["line"] + 1, start["column"] + 1, m["ruleId"], KINDS[m["severity"]], m["message"])
        for m in json.loads(run_command(root).stdout)
        for start in [m["range"]["start"]]
    ]
    outcome = RuleScanner(root, root).scan(paths)
    assert outcome.status == "measured", outcome.reason
    actual = [(f.path, f.line, f.column, f.rule, f.kind, f.message) for f in outcome.findings]
    assert sorted(actual) == sorted(expected), (
        f"only ours: {sorted({*actual} - {*expected})}, only the command's: {sorted({*expected} - {*actual})}"
    )
    assert expected, "agreeing on nothing proves nothing"
