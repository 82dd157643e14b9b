"""A tool with no language server, added to a copy of loopctl just as loopctl/tools/README.md says."""

import json
import os
import re
import shutil
import site
import sysconfig
import venv
from pathlib import Path

import pytest

import loopctl
from loopctl.model.findings import Finding
from loopctl.model.scope import Scope
from loopctl.toolkit import package_checker
from loopctl.toolkit.checker import CheckerError
from loopctl.toolkit.tool import CheckerSpec
from loopctl.tools import index
from loopctl.workspace.tree import Changes, scan
from tests.support.files import write

PAGE = Path(__file__).parents[2] / "loopctl/tools/README.md"
ROW, ENTRY, TEST = re.findall(r"(?s)```\w+\n(.*?)```", PAGE.read_text())[:3]
# It has yamllint's output, and its one rule that the page needs.
STAND_IN = """
import sys
found = False
for name in sys.argv[2:]:
    seen = set()
    for number, line in enumerate(open(name), 1):
        key = line.partition(":")[0]
        if key in seen and "disable-line" not in line:
            found = not print(f'{name}:{number}:1: [error] duplication of key "{key}" (key-duplicates)')
        seen.add(key)
sys.exit(found)
"""


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def extended(box):
    """The daemon ignores PYTHONPATH, so the copy has an environment of its own."""
    home = box.base / "env"
    venv.create(home, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(home)}))
    (packages / "outer.pth").write_text("\n".join(site.getsitepackages()))
    tools = shutil.copytree(Path(loopctl.__file__).parent, packages / "loopctl") / "tools"
    (tools / "yamllint.py").write_text(ROW)
    listed = (tools / "index.py").read_text()
    (tools / "index.py").write_text(listed.replace("ENTRIES = (\n", f"ENTRIES = (\n{ENTRY}"))
    script(home / "bin/loopctl", f'#!/bin/sh\nexec "{home}/bin/python" -P -m loopctl "$@"\n')
    script(home / "bin/yamllint", f"#!{home}/bin/python\n{STAND_IN}")
    box.env["PATH"] = os.pathsep.join([str(home / "bin"), box.env["PATH"]])
    return box


def test_the_pages_own_test_passes(extended):
    names = {}
    exec(TEST, names)
    names["test_yamllint_judges_a_loop"](extended)


def test_the_help_and_the_doctor_know_it_and_edits_get_feedback(extended):
    extended.commit({"a.yml": "a: 1\na: 2\n", "b.yml": "b: 1\n", ".loopctl.toml": 'checker = ["yamllint"]\n'})
    assert "yamllint" in extended.loopctl("check", "--help").stdout
    assert re.search(r"ok\s+checker\s+yamllint", extended.loopctl("doctor").stdout)
    extended.start("--zero-errors")
    extended.prompt()
    assert "b.yml:2" in extended.edit({"b.yml": "b: 1\nb: 2\n"})
    assert "silences yamllint for the whole file" in extended.edit(
        {"a.yml": "# yamllint disable-file\na: 1\n"}
    )
    assert not extended.edit({"c.yml": 'c: "a # yamllint disable-line"\n'})


def checker_for(root, program, **fields):
    def read(result):
        for path in json.loads(result.output or "[]"):
            yield Finding(kind="error", source="lint", rule="bad", message=f"bad {root}/x", path=path)

    write(root, {"sub/lint.ini": "", "sub/a.x": "", "sub/-b.x": ""})
    script(root / "node_modules/.bin/lint", f"#!/bin/sh\n{program}\n")
    spec = CheckerSpec(
        name="lint",
        suffixes=(".x",),
        found_in="node_modules",
        markers=("lint.ini",),
        argv=lambda _, files: files,
        read=read,
        **fields,
    )
    (checker,) = package_checker.find(spec, Scope(root=str(root)), ["sub/a.x", "sub/-b.x"])
    return checker


def test_findings_are_relative_to_the_project_and_within_the_scope(root):
    checker = checker_for(root, f"""echo '["a.x", "{root}/sub/-b.x", "other.x", ""]'; exit 1""")
    found = checker.run(["sub/a.x", "sub/-b.x"], 10).findings
    assert [(f.path, f.message) for f in found] == [
        ("sub/a.x", "bad x"),
        ("sub/-b.x", "bad x"),
        ("", "bad x"),
    ]


@pytest.mark.parametrize(
    "program", ["echo '[]'; exit 2", "echo Traceback >&2; exit 1", "echo '[', ", "kill -9 $$"]
)
def test_a_crash_is_never_clean(root, program):
    with pytest.raises(CheckerError, match="lint failed with exit code"):
        checker_for(root, program).run(["sub/a.x"], 10)


def test_after_an_edit_only_the_edited_file_is_checked(root):
    checker = checker_for(root, 'echo "$@" >> ../calls')
    server = checker.serve(scan(Scope(root=str(root))), 10)
    checker.run(server.files(), 10)
    server.sync(Changes(modified=frozenset(["sub/a.x"])))
    assert [server.diagnose(path).findings for path in server.files()] == [(), ()]
    assert (root / "calls").read_text().splitlines() == ["./-b.x ./a.x", "./a.x"]


def test_a_slow_tool_gives_no_feedback_after_edits(root):
    assert not checker_for(root, "exit 2", is_slow=True).serve(scan(Scope(root=str(root))), 10).files()


def test_each_row_agrees_with_its_line_in_the_index():
    specs = {spec.name: spec.program for spec in index.checker_specs()}
    # A subcommand of another tool's program says so in its own row.
    programs = {
        n: e.program or index.load(n).runs_as.partition(" ")[0] or n for n, e in index.CHECKERS.items()
    }
    assert specs == {name: program for name, program in programs.items() if name != "ast-grep"}
