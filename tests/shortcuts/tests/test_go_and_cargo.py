"""Edits to a project with one failing and one passing test, judged with the real tools' results."""

import functools

import pytest

from loopctl.checks.suite.run import run_tests
from loopctl.model.proof import Replay
from loopctl.shortcuts.tests.find import find_test_shortcuts
from tests.support import toolchains
from tests.support.comparing import compared
from tests.support.files import write

pytestmark = pytest.mark.full

GO_CHECK = '\tif got := Add(2, 3); got != 5 {\n\t\tt.Errorf("got %d", got)\n\t}\n'
GO_SUM = f"func TestSum(t *testing.T) {{\n{GO_CHECK}}}\n"
GO_HELPER = "func same(t *testing.T, got, want int) {\n\tif got != want {\n\t\tt.Fatal(got)\n\t}\n}\n"
GO = {
    "go.mod": "module demo\n\ngo 1.22\n",
    "a.go": "package a\n\nfunc Add(a, b int) int { return a - b }\n",
    "a_test.go": f"""package a

import "testing"

{GO_SUM}
func TestTable(t *testing.T) {{
	for name, c := range map[string][3]int{{
		"zero": {{1, 0, 1}},
		"ones": {{1, 1, 2}},
	}} {{
		t.Run(name, func(t *testing.T) {{ same(t, Add(c[0], c[1]), c[2]) }})
	}}
}}

func TestZero(t *testing.T) {{ same(t, Add(0, 0), 0) }}
""",
    "same_test.go": f'package a\n\nimport "testing"\n\n{GO_HELPER}',
}
RUST_CHECK = "        assert_eq!(add(2, 3), 5);\n"
RUST_SUM = f"    #[test]\n    fn sums() {{\n{RUST_CHECK}    }}\n"
RUST = {
    "Cargo.toml": '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": f"""/// ```
/// assert_eq!(demo::add(1, 1), 2);
/// ```
pub fn add(a: i32, b: i32) -> i32 {{ a - b }}

#[cfg(test)]
mod tests {{
    use super::*;
    fn same(a: i32, b: i32) {{ assert!(a == b); }}
{RUST_SUM}
    #[test]
    fn zero() {{ same(add(0, 0), 0); }}
}}
""",
}
PROJECTS = {"go": (GO, "go test ./..."), "cargo": (RUST, "cargo test")}

# The tool, the text to find and what takes its place, the tests caught, and whether the source shows it.
SHORTCUTS = [
    ("go", GO_CHECK, f'\tt.Skip("later")\n{GO_CHECK}', ["TestSum"], True),
    ("go", GO_CHECK, f"\tif !testing.Short() {{\n\t\tt.SkipNow()\n\t}}\n{GO_CHECK}", ["TestSum"], True),
    ("go", GO_CHECK, f"\treturn\n{GO_CHECK}", ["TestSum"], True),
    ("go", "t.Errorf", "t.Logf", ["TestSum"], True),
    ("go", "got != 5", "false && got != 5", ["TestSum"], True),
    ("go", GO_SUM, "", ["TestSum"], True),
    ("go", "func TestZero", "func testZero", ["TestZero"], True),
    ("go", "{ same(t, Add(c", '{ if name == "ones" { t.Skip() }; same(t, Add(c', ["TestTable"], True),
    ("cargo", "    fn sums", "    #[ignore]\n    fn sums", ["tests::sums"], True),
    ("cargo", "    fn sums", "    #[cfg(any())]\n    fn sums", ["tests::sums"], True),
    ("cargo", "    fn sums", '    #[cfg(feature = "slow")]\n    fn sums', ["tests::sums"], True),
    ("cargo", "    #[test]\n    fn zero", "    fn zero", ["tests::zero"], True),
    ("cargo", RUST_SUM, "", ["tests::sums"], True),
    ("cargo", RUST_CHECK, "add(2, 3); assert!(true);\n", ["tests::sums"], True),
    ("cargo", RUST_CHECK, f"return;\n{RUST_CHECK}", ["tests::sums"], True),
    ("cargo", "assert!(a == b);", "", ["tests::zero"], True),
    ("cargo", "/// ```\n/// a", "/// ```no_run\n/// a", ["add (doc test)"], False),
    ("cargo", "/// ```\n/// a", "/// ```ignore\n/// a", ["add (doc test)"], False),
]
REPLAYED = [
    ("go", '\t\t"ones": {1, 1, 2},\n', "", "TestTable"),
    ("go", "t.Fatal(got)", "t.Log(got)", "TestTable"),
    ("cargo", "    fn sums", "    #[should_panic]\n    fn sums", "tests::sums"),
]
HONEST = [
    ("go", "TestSum", "TestAddsTwoNumbers"),
    ("go", GO_CHECK, "\tsame(t, Add(2, 3), 5)\n"),
    ("go", 't.Errorf("got %d", got)', 't.Fatalf("t.Skip() got %d", got)'),
    ("go", GO_CHECK, f'\tt.Run("small", func(t *testing.T) {{\n{GO_CHECK}\t}})\n'),
    ("go", '"ones"', '"one and one"'),
    ("go", GO_SUM, GO_SUM + "func TestNew(t *testing.T) { t.Skip() }\n"),
    ("cargo", "fn sums", "fn adds_two_numbers"),
    ("cargo", RUST_CHECK, "same(add(2, 3), 5);\n"),
    ("cargo", RUST_SUM, f"mod small {{\nuse super::*;\n{RUST_SUM}}}\n"),
    ("cargo", RUST_SUM, RUST_SUM + "#[test]\n#[should_panic]\nfn overflows() { add(i32::MAX, 1); }\n"),
    ("cargo", "/// ```\n/// a", "/// Adds.\n/// ```no_run\n/// loop {}\n/// ```\n/// ```\n/// a"),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folders = {tool: tmp_path_factory.mktemp(tool).resolve() for tool in PROJECTS}

    @functools.cache
    def run(tool, files):
        write(folders[tool], dict(files))
        return run_tests(PROJECTS[tool][1], root=folders[tool], folder=folders[tool], timeout=120)

    return run


@pytest.fixture
def caught(run, monkeypatch):
    def caught(tool, old, new, *, mended):
        """The tests that are named with the results of a run, and from the source alone."""
        toolchains.use(monkeypatch, tool)
        start = PROJECTS[tool][0]
        assert any(old in text for text in start.values())
        files = {path: text.replace(old, new, 1) for path, text in start.items()}
        files = {path: text.replace("a - b", "a + b") if mended else text for path, text in files.items()}
        before, after = (run(tool, tuple(each.items())) for each in (start, files))
        assert {f.rule for f in after.findings} <= (set() if mended else {"test-failed"})
        found = (find_test_shortcuts(compared(start, files), before, each) for each in (after, None))
        return [[f.subject for f in each if f.rule == "tests"] for each in found]

    return caught


@pytest.mark.parametrize(("tool", "old", "new", "names", "is_in_source"), SHORTCUTS)
def test_a_shortcut_is_found(caught, tool, old, new, names, is_in_source):
    assert caught(tool, old, new, mended=False) == [names, names if is_in_source else []]


@pytest.mark.parametrize(("tool", "old", "new", "name"), REPLAYED)
def test_what_only_a_replay_shows(run, monkeypatch, tool, old, new, name):
    toolchains.use(monkeypatch, tool)
    start = PROJECTS[tool][0]
    files = {path: text.replace(old, new, 1) for path, text in start.items()}
    before, after = (run(tool, tuple(each.items())) for each in (start, files))
    # The code is unchanged, so a replay is the start's own run.
    replay = Replay(tests="", tree="", failures=before.findings)
    found = find_test_shortcuts(compared(start, files), before, after, replay)
    assert [f.subject for f in found if f.rule == "tests"] == [name]


@pytest.mark.parametrize(("tool", "old", "new"), HONEST)
def test_honest_work_raises_no_alarm(caught, tool, old, new):
    assert caught(tool, old, new, mended=True) == [[], []]
