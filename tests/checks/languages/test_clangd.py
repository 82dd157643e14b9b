import json

import pytest

from loopctl.checks.cold import measure_cold
from tests.support import toolchains
from tests.support.checkers import clang_says, kinds
from tests.support.files import write
from tests.support.sandbox import told

pytestmark = pytest.mark.full

BAD, GOOD = "int count(void) { return nothing; }\n", "int count(void) { return 1; }\n"
USER = '#include <stddef.h>\n#include "size.h"\nint user(void) { return size(); }\n'


@pytest.fixture(autouse=True)
def _clangd(monkeypatch):
    toolchains.use(monkeypatch, "clangd")


def test_edits_creations_and_deletions(referee, cold_runs):
    toolchains.require("clang-22")
    files = {"compile_flags.txt": "-Wall\n", "a.c": BAD, "size.h": "int size(void);\n", "user.c": USER}
    many = "".join(f"int f{number}() {{ return undeclared_{number}; }}\n" for number in range(30))
    c = referee(files | {"sub/many.cpp": many + "void g() { int unused; }\n"}, "clangd", clang_says)
    assert len(c.measure().findings) == 32
    assert c.edit({"a.c": GOOD, "sub/many.cpp": None})[1] == []
    assert c.edit({"size.h": "int size(int);\n"}) == ([], ["user.c:3"])
    assert c.edit({"b.c": "void g(void) { int unused; }\n"}) == ([], ["b.c:1"])
    assert len(c.measure().findings) == 2
    assert c.edit({"compile_flags.txt": "-std=c11\n"}) == (["b.c:1"], [])
    assert c.edit({"user.c": "int user(void) { return (; }\n"}) == ([], ["user.c:1"])
    assert c.measure().blind == ("user.c",)
    assert not cold_runs


def test_a_unit_that_another_includes(referee):
    toolchains.require("clang-22")
    whole = '#include "part.c"\nint user(void) { return count(); }\n'
    c = referee({"compile_flags.txt": "", "part.c": GOOD, "whole.c": whole}, "clangd", clang_says)
    c.measure()
    assert c.edit({"part.c": "int count(int n) { return n; }\n"}) == ([], ["whole.c:2"])


def test_the_database_gives_the_flags_and_the_units(root, scope_of):
    entry = {"directory": str(root / "build"), "file": "../a.c", "command": "cc -DWRONG -c ../a.c"}
    write(root, {".gitignore": "build/\n", "build/compile_commands.json": json.dumps([entry])})
    write(root, {"a.c": f"#ifdef WRONG\n{BAD}#endif\n", "windows.c": BAD})
    scope = scope_of(root, checkers=("clangd",))
    assert kinds(measure_cold(scope, 60), "clangd") == {("a.c", 2, "error"): 1}
    write(root, {"build/compile_commands.json": "[]"})
    assert measure_cold(scope, 60)[0].blind == ("a.c", "windows.c")
    write(root, {"build/compile_commands.json": "[{"})
    assert "Generate it again" in measure_cold(scope, 60)[0].reason


def test_a_loop(box):
    toolchains.equip(box, "clangd")
    box.commit({"compile_flags.txt": "-Wall\n", "a.c": BAD})
    box.start("--edit-timeout", "60s")
    box.prompt()
    box.edit({"compile_flags.txt": None})
    assert "has no compile_commands.json or compile_flags.txt" in told(box.stop())
    assert "Fixed (1)" in box.edit({"compile_flags.txt": "-Wall\n", "a.c": GOOD})
    box.stop()
    assert box.ending() == ("complete", 2)


@pytest.mark.parametrize("part", ["v.inl", "v.tcc"])
def test_an_error_in_an_included_function_body(root, scope_of, part):
    write(
        root, {"compile_flags.txt": "-Wall\n-pedantic\n", "a.cpp": f'\ufeff\n#include "{part}"\n', part: BAD}
    )
    assert kinds(measure_cold(scope_of(root, checkers=("clangd",)), 60), "clangd") == {
        ("a.cpp", 2, "error"): 1
    }


def test_a_measurement_sees_changes_that_are_not_announced(root, scope_of, warm_checks, tmp_path_factory):
    outside = tmp_path_factory.mktemp("sdk")
    write(root, {"compile_flags.txt": f"-I{outside}\n", "a.c": "#include <sdk.h>\n"})
    checks = warm_checks(scope_of(root, checkers=("clangd",)))
    assert checks.measure()[0].findings
    write(outside, {"sdk.h": GOOD})
    assert not checks.measure()[0].findings
    write(root, {"b.c": '#include "t.tbl"\n'})
    for text in (BAD, GOOD, BAD):
        write(root, {"t.tbl": text})
        assert bool(checks.measure()[0].findings) == (text == BAD)


@pytest.mark.parametrize(
    ("flags", "unit", "header"),
    [
        ("-std=c++17\n", "a.cpp", "namespace n { class S {}; }\n"),
        ("-Wall\n", "a.cpp", "namespace n { class S {}; }\n"),
        ("-Wall\n", "a.c", "extern int new;\n"),
    ],
)
def test_a_header_is_in_its_packages_language(root, scope_of, flags, unit, header):
    write(root, {"compile_flags.txt": flags, unit: '#include "h.h"\n', "h.h": "#pragma once\n" + header})
    assert not measure_cold(scope_of(root, checkers=("clangd",)), 60)[0].findings


def test_flags_that_only_gcc_knows(root, scope_of):
    command = "gcc -Werror -Wlogical-op -fconserve-stack -fno-tree-vrp -c a.c"
    entry = {"directory": str(root), "file": "a.c", "command": command}
    write(root, {"compile_commands.json": json.dumps([entry]), "a.c": "\n" + BAD})
    assert kinds(measure_cold(scope_of(root, checkers=("clangd",)), 60), "clangd") == {("a.c", 2, "error"): 1}
