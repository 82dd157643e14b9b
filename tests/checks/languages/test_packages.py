"""Repositories with several packages or languages."""

import json
import subprocess
import sys
from collections import Counter

import pytest

from loopctl.checks.cold import measure_cold
from tests.support import toolchains
from tests.support.checkers import install_typescript, places, pyright_says, tsc_says, tsconfig
from tests.support.files import write
from tests.support.sandbox import BAD, GOOD, told

pytestmark = pytest.mark.full

UNTYPED = "def f(x): ...\n"
BAD_TS, UNTYPED_TS = "export const n: number = '';\n", "export function f(x) {}\n"


def below(folder, found):
    return Counter({(f"{folder}/{path}", *rest): amount for (path, *rest), amount in found.items()})


def test_python_packages_have_their_own_settings_and_environments(root, scope_of, warm_checks, cold_runs):
    write(root, {
        "top.py": BAD + UNTYPED,
        "strict/pyproject.toml": '[tool.pyright]\ntypeCheckingMode = "strict"\nexclude = ["old.py"]\n',
        "strict/a.py": UNTYPED, "strict/old.py": BAD,
        "bare/pyproject.toml": "", "bare/b.py": "import pytest\n",
        "tests/fixtures/one/pyrightconfig.json": "{ broken",
    })  # fmt: skip
    python = root / "bare/.venv/bin/python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / "bare/.venv"], check=True)
    scope = scope_of(root, checkers=("pyright",))
    checks = warm_checks(scope)
    for files in ({}, {"strict/new.py": BAD, "strict/a.py": None, "tests/fixtures/one/a.py": GOOD}):
        write(root, files)
        expected = Counter({("top.py", 1, "reportAssignmentType"): 1})
        expected += below("strict", pyright_says(root / "strict"))
        expected += below("bare", pyright_says(root / "bare", python))
        assert places(checks.measure(), "pyright") == places(measure_cold(scope, 120), "pyright") == expected
        assert len({path for path, _, _ in expected}) == 3
    assert not cold_runs


def test_a_packages_pyproject_counts_under_a_pyrightconfig(root, scope_of, warm_checks):
    lenient = '[tool.pyright]\nreportAssignmentType = "warning"\n'
    write(root, {"pyrightconfig.json": "{}", "sub/pyproject.toml": lenient, "sub/a.py": BAD})
    scope = scope_of(root, checkers=("pyright",))
    for [outcome] in (warm_checks(scope).measure(), measure_cold(scope, 120)):
        assert [finding.kind for finding in outcome.findings] == ["warning"]


@pytest.mark.parametrize(("outer", "inner"), [(5, 7), (7, 5)])
def test_typescript_packages_have_their_own_compilers(root, scope_of, warm_checks, outer, inner):
    write(root, {
        "tsconfig.json": tsconfig(), "top.ts": UNTYPED_TS, "common.ts": BAD_TS,
        "sub/tsconfig.json": tsconfig({"strict": False}, include=["src"]),
        "sub/src/a.ts": BAD_TS + UNTYPED_TS + "import '../../common';\n", "sub/script.ts": UNTYPED_TS,
        "examples/one/tsconfig.json": "{ broken",
    })  # fmt: skip
    install_typescript(root, outer)
    install_typescript(root / "sub", inner)
    scope = scope_of(root, checkers=("typescript",))
    checks = warm_checks(scope)
    for files in ({}, {"sub/src/b.ts": BAD_TS, "sub/script.ts": None}):
        write(root, files)
        expected = Counter({key: n for key, n in tsc_says(root).items() if not key[0].startswith("sub/src")})
        expected += below("sub", {key: n for key, n in tsc_says(root / "sub").items() if key[0][0] != "."})
        assert places(checks.measure(), "typescript") == expected
        assert places(measure_cold(scope, 120), "typescript") == expected
        assert expected.total() == 4


def test_settings_that_are_added_in_a_loop_take_no_file_away(box):
    box.commit({"sub/a.py": BAD})
    box.start("--allow", "config")
    box.prompt()
    box.edit({"sub/pyrightconfig.json": '{"typeCheckingMode": "off"}'})
    assert "sub/a.py:1" in told(box.stop())


def test_several_languages_give_the_sum(box):
    toolchains.equip(box, "go", "cargo", "clangd")
    install_typescript(box.root, 7)
    box.commit({
        "a.py": BAD,
        "web/tsconfig.json": tsconfig(), "web/a.ts": BAD_TS,
        "api/go.mod": "module api\n", "api/a.go": 'package api\n\nvar N int = ""\n',
        "core/Cargo.toml": '[package]\nname = "c"\nedition = "2021"\n',
        "core/src/lib.rs": 'pub const N: u8 = "";',
        "c/compile_flags.txt": "", "c/a.c": "int n = nothing;\n",
        "loose/a.c": "", "A.java": "",
        "examples/one/go.mod": "broken", "examples/one/a.go": "broken",
    })  # fmt: skip
    result = box.loopctl("check", "--json")
    found = Counter(finding["source"] for finding in json.loads(result.stdout)["findings"])
    assert found == dict.fromkeys(["pyright", "typescript", "go", "rust", "clangd"], 1)
    said = box.loopctl("check", "--checker", "go").stdout
    assert "an example, and not used: examples/one/go.mod" in said
    assert "No checker covers 1 Java, 1 C/C++ file(s)" in box.loopctl("check").stdout


def test_a_missing_toolchain_is_left_out_unless_it_was_asked_for(root, scope_of):
    write(root, {"go.mod": "module m\n", "a.go": "package m\n"})
    [outcome] = measure_cold(scope_of(root, checkers=("go",), shell_path=str(root)), 60)
    assert outcome.missing
