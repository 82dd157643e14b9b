import pytest

from loopctl.checks.cold import measure_cold
from tests.support import toolchains
from tests.support.checkers import go_says, kinds
from tests.support.files import write
from tests.support.sandbox import told

pytestmark = pytest.mark.full

MODULE = "module example.test/m\n\ngo 1.22\n"
BAD = 'package {}\n\nvar Count int = "one"\n'
SIZE = "package lib\n\nfunc Size() {} {{ return {} }}\n"
APP = 'package app\n\nimport "example.test/m/lib"\n\nvar Size int = lib.Size()\n'
DEAD = "package dead\n\nfunc F() {\n\treturn\n\tF()\n}\n"
NOTHING = ([], [])


@pytest.fixture(autouse=True)
def _go(monkeypatch):
    toolchains.use(monkeypatch, "go", "gopls")


def test_edits_creations_and_deletions(referee):
    files = {"go.mod": MODULE, "lib/lib.go": SIZE.format("int", 1), "app/app.go": APP, "dead/d.go": DEAD}
    files["app/never.go"] = "//go:build never\n\n" + BAD.format("app")
    go = referee(files | {"bad/a.go": BAD.format("bad"), "testdata/t.go": BAD.format("t")}, "go", go_says)
    assert [(f.path, f.rule) for f in go.measure().findings] == [
        ("bad/a.go", "compile"),
        ("dead/d.go", "unreachable"),
    ]
    assert go.edit({"bad/a.go": "// Moved down.\n" + BAD.format("bad")}) == NOTHING
    assert go.edit({"lib/lib.go": SIZE.format("string", '""')}) == ([], ["app/app.go:5"])
    assert go.edit({"app/a_test.go": BAD.format("app")}) == ([], ["app/a_test.go:3"])
    assert len(go.measure().findings) == 4
    assert go.edit({"bad/a.go": None, "bad/b.go": BAD.format("bad")}) == NOTHING
    assert go.edit({"lib/lib.go": SIZE.format("int", 1)}) == (["app/app.go:5"], [])
    assert go.edit({"app/a_test.go": None}) == (["app/a_test.go:3"], [])
    assert len(go.measure().findings) == 2


def test_what_a_syntax_error_or_a_broken_dependency_hides_is_not_fixed(referee):
    files = {"go.mod": MODULE, "lib/lib.go": SIZE.format("string", '""'), "app/app.go": APP}
    go = referee(files | {"dead/d.go": DEAD}, "go", go_says)
    assert not go.measure().blind
    assert go.edit({"dead/e.go": BAD.format("dead")}) == ([], ["dead/e.go:3"])
    assert go.edit({"dead/e.go": None}) == (["dead/e.go:3"], [])

    assert go.edit({"lib/lib.go": "package lib\n\nfunc Size( {\n"}) == ([], ["lib/lib.go:3"])
    assert go.measure().blind == ("app/app.go", "lib/lib.go")
    # The two parsers word it differently.
    assert go.edit({"lib/lib.go": "package lib\n\nfunc Size( {\n\n"}) == NOTHING
    assert go.edit({"lib/lib.go": SIZE.format("int", '""')}) == (["lib/lib.go:3"], ["lib/lib.go:3"])
    assert go.measure().blind == ("app/app.go",)


@pytest.mark.parametrize(
    "broken",
    [
        {"lib/lib.go": 'package lib\n\nimport _ "example.test/m/app"\n'},
        {"lib/lib.go": 'package lib\n\nimport _ "example.test/m/none"\n'},
        {"lib/lib.go": 'package lib\n\nimport "unclosed\n'},
        {"lib/lib.go": "package lib\n", "lib/other.go": "package other\n"},
        {"lib/lib.go": BAD.format("lib")},
    ],
)
def test_a_fault_outside_the_scope_that_hides_it_is_a_finding(root, scope_of, broken):
    write(root, {"go.mod": MODULE, "app/app.go": APP, **broken})
    [outcome] = measure_cold(scope_of(root, checkers=("go",), folder="app"), 300)
    assert outcome.blind == ("app/app.go",)
    assert [finding.kind for finding in outcome.findings] == ["error"]


def test_each_module_counts_once(root, scope_of):
    write(root, {"go.work": "go 1.22\n\nuse (\n\t.\n\t./inner\n)\n"})
    for name in (".", "inner", "unused", "examples/one"):
        module = MODULE.replace("/m", f"/{name}".rstrip("/."))
        write(root / name, {"go.mod": module, "a.go": BAD.format("a")})
    write(root, {"user/u.go": 'package user\n\nimport _ "example.test/inner"\n'})
    found = kinds(measure_cold(scope_of(root, checkers=("go",)), 300), "go")
    assert found == {(path, 3, "error"): 1 for path in ("a.go", "inner/a.go", "unused/a.go")}


def test_broken_or_deleted_settings_are_not_clean(root, scope_of):
    write(root, {"a/go.mod": "nonsense\n", "a/a.go": BAD.format("a"), "b/b.go": BAD.format("b")})
    scope = scope_of(root, checkers=("go",))
    assert "unknown directive" in measure_cold(scope, 300)[0].reason
    assert "b has no go.mod" in measure_cold(scope.but(packages={"go": ("a", "b")}), 300)[0].reason


def test_a_loop(box):
    toolchains.equip(box, "go", "gopls")
    box.commit({"go.mod": MODULE, "a.go": BAD.format("m"), "b.go": 'package m\n\nvar B int = ""\n'})
    assert "Errors are judged too" in box.start("--zero-warnings", "--edit-timeout", "60s")
    box.prompt()
    assert "Fixed (1)" in box.edit({"a.go": "package m\n\nvar Count int = 1\n"})
    assert "b.go:3" in told(box.stop())
    assert "Fixed (1)" in box.edit({"b.go": "package m\n\nvar B int = 1\n"})
    box.stop()
    assert box.ending() == ("complete", 2)


def test_what_a_new_error_in_a_dependency_hides_is_not_fixed(referee):
    files = {"go.mod": MODULE, "lib/lib.go": SIZE.format("string", '""'), "app/app.go": APP}
    go = referee(files, "go", go_says)
    go.measure()
    assert go.edit({"lib/lib.go": SIZE.format("Unknown", 1)}) == ([], ["lib/lib.go:3"])
    assert go.edit({"lib/lib.go": SIZE.format("int", 1)}) == (["app/app.go:5", "lib/lib.go:3"], [])
    go.edit({"app/b.go": BAD.format("app")})
    go.measure()
    assert go.edit({"app/0.go": "package other\n"})[0] == []
