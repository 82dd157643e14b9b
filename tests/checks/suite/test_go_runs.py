import shutil

import pytest

from tests.support import toolchains
from tests.support.files import write

pytestmark = pytest.mark.full

ALL = "go test ./..."


def source(*functions, package="a", imports=()):
    """The first function is on line 3."""
    names = "; ".join(f'"{name}"' for name in ("testing", *imports))
    return "\n".join([f"package {package}", f"import ({names})", *functions, ""])


def case(name, body=""):
    return f"func Test{name}(t *testing.T) {{ {body} }}"


def found(outcome):
    return sorted((f.rule, f.path, f.subject) for f in outcome.findings if f.path)


def rules(outcome):
    return sorted(finding.rule for finding in outcome.findings)


@pytest.fixture(autouse=True)
def module(root, monkeypatch):
    toolchains.use(monkeypatch, "go")
    write(root, {"go.mod": "module example.com/demo\n\ngo 1.22\n", "empty/empty.go": "package empty\n"})


def test_each_test_of_each_package_has_a_result(root, measure):
    body = 't.Run("one case", func(t *testing.T) {\nt.Log("so far")\nt.Errorf("got 3")\n})\n'
    body += 't.Run("later", func(t *testing.T) { t.Skip() })'
    example = "func Example() {\nfmt.Println(1)\n// Output: 2\n}"
    files = {
        "a/a_test.go": source(case("Sum", body), case("Skips", "t.Skip()")),
        "b/b_test.go": source(case("Sum"), example, package="b_test", imports=["fmt"]),
    }
    write(root, files)
    outcome = measure("go test -failfast ./...")
    assert outcome.tests_run == {
        "a/a_test.go": ("TestSum", "TestSum/one_case"),
        "b/b_test.go": ("Example", "TestSum"),
    }
    assert outcome.tests_skipped == {"a/a_test.go": ("TestSkips", "TestSum/later")}
    failure, example = sorted(outcome.findings, key=lambda finding: finding.path)
    assert (failure.line, failure.message.split("\n")[0]) == (5, "TestSum/one_case: a_test.go:5: got 3")
    assert (example.subject, example.line) == ("Example", 4)


def test_no_test_is_a_finding(root, measure):
    assert rules(measure(ALL)) == ["no-tests"]
    write(root, {"a/a_test.go": source(case("A"), case("B", "t.Skip()"))})
    assert rules(measure(ALL)) == []
    assert rules(measure("go test -run Nothing ./...")) == ["no-tests"]
    assert rules(measure("go test -run B ./...")) == ["no-tests"]


@pytest.mark.parametrize("code", ['func F() int { return "" }', "func F( {"])
def test_a_package_that_does_not_compile_hides_its_tests(root, measure, code):
    files = {"a/a_test.go": source(case("A")), "b/b_test.go": source(case("B"), package="b")}
    write(root, files | {"a/a.go": f"package a\n{code}\n"})
    outcome = measure(ALL, known_failures=[("a/a_test.go", "TestA")])
    assert found(outcome) == [("collection-error", "a/a_test.go", "collection")]
    assert "a/a.go:2:" in outcome.findings[0].message
    assert (outcome.blind, list(outcome.tests_run)) == (("a/a_test.go",), ["b/b_test.go"])


@pytest.mark.parametrize(
    ("body", "name", "cause"),
    [
        ('t.Run("in", func(*testing.T) {\npanic("boom") })', "TestA/in", "panic: boom"),
        ("\ntime.Sleep(time.Hour)", "TestA", "timed out after 1s"),
        ('go func() {\npanic("boom") }(); time.Sleep(time.Hour)', "TestA", "panic: boom"),
    ],
)
def test_a_crash_fails_its_test_and_hides_the_rest(root, measure, body, name, cause):
    first = source(case("A", body), "var _ time.Time", imports=["time"])
    write(root, {"a/a_test.go": first, "a/z_test.go": source(case("Z", "t.Fail()"))})
    outcome = measure("go test -timeout 1s ./...", known_failures=[("a/z_test.go", "TestZ")])
    assert rules(outcome) == ["command-failed", "test-failed"]
    [failure] = [finding for finding in outcome.findings if finding.path]
    assert (failure.subject, failure.line, outcome.blind) == (name, 4, ("a/z_test.go",))
    assert cause in failure.message


def test_a_test_that_exits_with_success_has_not_passed(root, measure):
    write(root, {"a/a_test.go": source(case("A"), case("B", "syscall.Exit(0)"), imports=["syscall"])})
    assert found(measure(ALL)) == [("test-failed", "a/a_test.go", "TestB")]


def test_a_result_does_not_come_from_the_cache(root, measure):
    body = 'if exec.Command("/bin/sh", "tool.sh").Run() != nil { t.Fail() }'
    write(root, {"a/a_test.go": source(case("A", body), imports=["os/exec"]), "a/tool.sh": "exit 0"})
    assert rules(measure(ALL)) == []
    write(root, {"a/tool.sh": "exit 1"})
    assert rules(measure(ALL)) == ["test-failed"]


@pytest.mark.parametrize(
    "command",
    [
        pytest.param("make", marks=pytest.mark.skipif(not shutil.which("make"), reason="no make")),
        "go vet ./... && go test -v ./... | tail -1",
        "go test -json -count=2 ./... > /dev/null",
        "go -C a test",
        "cd a && go test a_test.go",
    ],
)
def test_however_it_is_started(root, measure, command):
    write(root, {"a/a_test.go": source(case("A", "t.Fail()")), "Makefile": f"test:\n\t{ALL}\n"})
    assert found(measure(command)) == [("test-failed", "a/a_test.go", "TestA")]


def test_a_script_reads_the_usual_output(root, measure):
    write(root, {"a/a_test.go": source(case("A", 't.Log("chatter")'))})
    assert rules(measure("go test ./a > out")) == []
    assert (root / "out").read_text().split()[:-1] == ["ok", "example.com/demo/a"]


def test_what_another_runners_test_starts_is_not_counted(root, measure, real_pytest):
    script = "import subprocess\ndef test_it(): assert subprocess.call(['go', 'test', './...'])\n"
    write(root, {"a/a_test.go": source(case("A", "t.Fail()")), "test_tool.py": script})
    assert rules(measure(real_pytest)) == []
