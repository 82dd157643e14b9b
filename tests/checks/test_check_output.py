"""What is read from a failed --check, with the real tools' output."""

import json
import time

import pytest

from loopctl.checks.check import Context
from loopctl.checks.user_check import MOST_FINDINGS, Command
from loopctl.model.findings import signature
from loopctl.model.scope import Scope
from tests.support import toolchains
from tests.support.files import TOOLS, node_modules, write

PYTHON = "import os\ndef f(x: int) -> str:\n    return x\nreveal_type(f)\n"


def findings(root, command, folder=""):
    return Command(command).run(Context(Scope(root=str(root), folder=folder), 120)).findings


def places(root, command, folder=""):
    return sorted((f.path, f.line, f.rule) for f in findings(root, command, folder))


def printing(root, text):
    (root.parent / "output").write_text(text)
    return "cat ../output; false"


def test_a_script_names_files_and_lines_among_other_output(root):
    write(root, {"a b/c.txt": "", "x.py": "", "one/same.go": "", "two/same.go": "", "deep/er/only.go": ""})
    output = f"""Checking 3 files at 12:30:01
a b/c.txt:3: spelled wrongly
\x1b[31m{root}/x.py:4:2: E501 line too long (130 > 120 characters)\x1b[0m
./x.py:5:0: C0114: Missing module docstring (missing-module-docstring)
x.py:6:    # TODO: later
    only.go:7: got 1
same.go:8: either
x.py:1: note: declared here
x.py:2: in helper
{root}/x.py:2: DeprecationWarning: old
    at run ({root}/x.py:9:1)
\t{root}/one/same.go:12 +0x1d
absent.py:1: error: no file of the project
/usr/lib/x.py:1: error: nor this
would reformat {root}/x.py
make: *** [x.py:2: lint] Error 1
"""
    assert places(root, printing(root, output)) == [
        ("", 8, "check"),
        ("a b/c.txt", 3, "check"),
        ("deep/er/only.go", 7, "check"),
        ("x.py", 0, "format"),
        ("x.py", 4, "E501"),
        ("x.py", 5, "C0114"),
        ("x.py", 6, "check"),
    ]
    assert places(root, printing(root, "web:lint: x.py:1:1: bad\n")) == [("x.py", 1, "check")]


def test_a_path_is_read_from_where_the_command_ran(root):
    write(root, {"a.c": "", "sub dir/a.c": ""})
    assert places(root, "cd 'sub dir' && echo a.c:1: bad && false") == [("sub dir/a.c", 1, "check")]
    assert places(root, "echo a.c:1: bad; false", "sub dir") == [("sub dir/a.c", 1, "check")]
    assert places(root, "echo ../a.c:1: bad; false", "sub dir") == [("a.c", 1, "check")]


def test_what_varies_between_runs_is_no_part_of_a_finding(root):
    write(root, {"a.py": ""})
    lines = [
        "a.py:1: f1 took 0.31s at 0x7f3a in /tmp/tmpabc/x, see line 4",
        "a.py:9: f1 took 12.5s at 0x99ff in /tmp/tmpxyz/x, see line 12",
        "a.py:9: f2 took 12.5s at 0x99ff in /tmp/tmpxyz/x, see line 12",
    ]
    one, same, other = map(signature, findings(root, printing(root, "\n".join(lines))))
    assert one == same != other


@pytest.mark.parametrize(
    "ending", ["kill -KILL $$", "sh -c 'kill -KILL $$'; exit $?", "echo 'panic: no'; false"]
)
def test_a_crash_is_a_finding_beside_what_was_named(root, ending):
    write(root, {"a.py": ""})
    assert places(root, f"echo a.py:1: bad; {ending}") == [("", 0, "check-failed"), ("a.py", 1, "check")]


def test_sarif_without_its_notes_and_suppressed_results(root):
    write(root, {"a b.py": ""})
    place = {"artifactLocation": {"uri": (root / "a b.py").as_uri()}, "region": {"startLine": 3}}
    result = {"ruleId": "R1", "message": {"text": "bad"}, "locations": [{"physicalLocation": place}]}
    others = [result | {"level": "note"}, result | {"suppressions": [{"kind": "inSource"}]}]
    log = {"runs": [{"results": [result, *others, {"ruleId": "R2", "message": {"text": "no licence"}}]}]}
    assert places(root, printing(root, json.dumps(log, indent=2))) == [("", 0, "R2"), ("a b.py", 3, "R1")]


@pytest.mark.parametrize(
    ("count", "depth", "why"),
    [(9000, 0, "larger than 8 MB"), (1, 300, "200 levels"), (1, 9000, "200 levels")],
)
def test_sarif_past_a_limit_is_refused_by_name(root, count, depth, why):
    result = json.dumps(
        {"ruleId": "R1", "message": {"text": "x" * 1000}, "locations": [{"physicalLocation": 0}]}
    )
    results = ", ".join([result.replace("0", "[" * depth + "0" + "]" * depth)] * count)
    outcome = Command(printing(root, f'{{"runs": [{{"results": [{results}]}}]}}')).run(
        Context(Scope(root=str(root)), 120)
    )
    assert "SARIF report of `cat ../output; false`" in outcome.reason
    assert why in outcome.reason


def test_huge_output_is_quick_bounded_and_masked(root):
    write(root, {"a.py": ""})
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    hostile = [
        '{"a": [',
        "[",
        "a" * 200_000,
        " " * 200_000 + "x",
        "a.py:1:" + " (a" * 50_000,
        '[{"a":' * 9000,
    ]
    lines = [f"a.py:1: found {token}", *hostile, *(f"[INFO] {n}\na.py:{n}: bad" for n in range(20_000))]
    began = time.process_time()
    found = findings(root, printing(root, "\n".join(lines)))
    assert time.process_time() - began < 10
    assert found[0].message == "found [masked]"
    assert len(found) == MOST_FINDINGS + 1
    assert "18,002 more" in found[-1].message
    assert max(len(finding.message) for finding in found) <= 500


@pytest.mark.full
def test_python_tools(root, monkeypatch):
    toolchains.use(monkeypatch, "ruff", "ty", "mypy")
    write(root, {"my dir/a.py": PYTHON})
    for form in ("full", "concise", "grouped", "json", "json-lines", "sarif", "github", "gitlab"):
        found = places(root, f"FORCE_COLOR=1 ruff check --no-cache --select F401 --output-format {form}")
        assert found == [("my dir/a.py", 1, "F401")], form
    for flags in ("", "--pretty", "-O json"):
        found = places(root, f"cd 'my dir' && mypy --cache-dir ../../cache {flags} a.py")
        assert found == [("my dir/a.py", 3, "return-value")], flags
    assert [line for _, line, _ in places(root, "ty check --ignore undefined-reveal")] == [3]
    assert places(root, "pyright") == [("my dir/a.py", 3, "reportReturnType")]


@pytest.mark.full
def test_web_tools(root):
    toolchains.from_the_system("npm")
    eslint, biome, tsc = (node_modules(name) / ".bin" for name in ("eslint", "biome", "typescript7"))
    options = {"noEmit": True, "lib": ["es5"], "types": []}
    files = {
        "package.json": json.dumps({"scripts": {"lint": f"cd web && {eslint}/eslint"}}),
        "web/eslint.config.mjs": 'export default [{rules: {"no-debugger": "error", eqeqeq: "warn"}}]',
        "web/a.js": "debugger;\nexport const same = (a) => a == 2;\n",
        "web/(group)/b.ts": "interface A { a: number }\nexport const a: A = {};\n",
        "tsconfig.json": json.dumps({"compilerOptions": options}),
    }
    write(root, files)
    for command in ("npm run lint", f"cd web && {eslint}/eslint -f json"):
        assert places(root, command) == [("web/a.js", 1, "no-debugger"), ("web/a.js", 2, "eqeqeq")]
    for flags in ("", "--colors=force", "--reporter=json", "--reporter=sarif"):
        found = [
            (line, rule.rpartition("/")[2])
            for _, line, rule in places(root, f"{biome}/biome lint {flags} web/a.js")
        ]
        assert found == [(1, "noDebugger"), (2, "noDoubleEquals")], flags
    for flags in ("", "--pretty"):
        assert places(root, f"{tsc}/tsc {flags}") == [("web/(group)/b.ts", 2, "TS2741")]


@pytest.mark.full
def test_compilers_and_shellcheck(root, monkeypatch):
    toolchains.use(monkeypatch, "cargo", "clang-22", "make")
    files = {
        "c/Makefile": "all:\n\tclang-22 -fsyntax-only -Wall a.c b.c\n",
        "c/h.h": "int f(int a);\nint n = missing;\n",
        "c/a.c": '#include "h.h"\nint g(void) { return f(1, 2); }\n',
        "c/b.c": '#include "h.h"\n',
        "a.c": "",
        "a.sh": "#!/bin/sh\necho $1 $2\n",
        "Cargo.toml": '[package]\nname = "r"\nedition = "2021"\n',
        "src/lib.rs": "fn f(_: u8) {}\npub fn g() { f() }\n",
    }
    write(root, files)
    assert places(root, "make -C c") == [("c/a.c", 2, "error"), ("c/h.h", 2, "error")]
    for form in ("human", "short", "json"):
        assert places(root, f"cargo check --message-format {form}") == [("src/lib.rs", 2, "E0061")]
    for form in ("tty", "gcc", "json", "json1"):
        assert places(root, f"{TOOLS}/linters/bin/shellcheck -f {form} a.sh") == [("a.sh", 2, "SC2086")] * 2
