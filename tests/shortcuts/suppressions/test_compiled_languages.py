"""Each row is what the loop runs, a file, and an edit: the text to find, and what takes its place."""

import pytest

from loopctl.shortcuts.finding_locations import FindingLocations

GO = """package a

type User struct {
	Age int
}

func Half(n int) int {
	count := "two"
	return n / count
}
"""
RUST = """#![deny(unsafe_code)]
#[allow(dead_code)]
fn old() {}

#[derive(Debug)]
struct User;

fn half(n: u8) -> u8 {
    let spare = 1;
    n / 2
}
"""
C = """#include <stdio.h>
int one(void) { return 1; }
int half(int n) {
    int spare = 1;
    return n / 2;
}
"""
TEXTS = {"a.go": GO, "src/lib.rs": RUST, "a.c": C, "a.cpp": C, "a.py": "import os\nx: int = ''\n"}
FAULTS = FindingLocations({"a.go": {9}, "a.c": {4}})
BOTH = ("error", "warning")


def own(checker, *kinds):
    return {"checkers": [checker], "kinds": kinds or ["error"]}


def check(tool, command=""):
    return {"checkers": [], "kinds": ["check"], "tools": [tool], "commands": (command or tool,)}


def above(line, added):
    return line, f"{added}\n{line}"


IGNORED = '#pragma GCC diagnostic ignored "-Wunused-variable"'
SHORTCUTS = [
    (check("golangci-lint"), "a.go", "/ count", "/ count //nolint:errcheck // later"),
    (check("golangci-lint"), "a.go", *above("func Half", "//nolint")),
    (check("staticcheck"), "a.go", *above("\treturn", "//lint:ignore SA4006 later")),
    (check("gosec"), "a.go", "/ count", "/ count // #nosec G101"),
    (own("ast-grep", "security"), "a.go", "/ count", "/ count // ast-grep-ignore"),
    (own("go"), "a.go", *above("package", "//go:build ignore\n")),
    (check("go vet"), "a.go", *above("package", "//go:build linux && never\n")),
    (own("go"), "a.go", "/ count", "/ any(count).(int)"),
    (own("go"), "a.go", "/ count", "/ interface{}(count).(int)"),
    (own("go"), "a.go", "n int", "n any"),
    (own("go"), "a.go", ") int", ") interface{}"),
    (own("go"), "a.go", "Age int", "Age any"),
    (own("go"), "a.go", "count :=", "var count any ="),
    (own("rust", *BOTH), "src/lib.rs", *above("fn half", "#[allow(unused_variables)]")),
    (own("rust", *BOTH), "src/lib.rs", *above("#[derive", '#[expect(dead_code, reason = "later")]')),
    (own("rust", *BOTH), "src/lib.rs", "let spare", "#[cfg_attr(all(), allow(unused))] let spare"),
    (own("rust", *BOTH), "src/lib.rs", *above("#![deny", "#![allow(warnings)]")),
    (own("rust", *BOTH), "src/lib.rs", "(dead_code)", "(dead_code, unused)"),
    (own("rust"), "src/lib.rs", *above("fn half", "#[allow(overflowing_literals)]")),
    (own("rust"), "src/lib.rs", "#![deny(unsafe_code)]\n", ""),
    (own("rust"), "src/lib.rs", *above("fn half", "#[cfg(any())]")),
    (own("rust"), "src/lib.rs", *above("#![deny", "#![cfg(false)]")),
    (check("cargo clippy"), "src/lib.rs", *above("fn half", "#[allow(clippy::all)]")),
    (
        check("cargo build", "RUSTFLAGS=-Dwarnings cargo build"),
        "src/lib.rs",
        *above("fn half", "#[allow(unused)]"),
    ),
    (own("clangd", *BOTH), "a.c", *above("int half", IGNORED)),
    (own("clangd", *BOTH), "a.cpp", *above("    int spare", IGNORED.replace("GCC", "clang"))),
    (check("gcc", "gcc -Werror a.c"), "a.c", *above("#include", IGNORED)),
    (own("clangd"), "a.c", "    int spare = 1;\n", "#if 0\n    int spare = 1;\n#endif\n"),
    (check("clang-tidy"), "a.cpp", "= 1;", "= 1; // NOLINT(misc-unused)"),
    (check("clang-tidy"), "a.c", *above("    int spare", "/* NOLINTNEXTLINE */")),
    (check("clang-tidy"), "a.c", *above("int half", "// NOLINTBEGIN")),
    (own("ty"), "a.py", "''", "''  # ty: ignore[invalid-assignment]"),
    (own("ruff"), "a.py", "os", "os  # noqa: F401"),
]
HONEST = [
    (own("go"), "a.go", "/ count", "/ count //nolint"),
    (check("golangci-lint"), "a.go", '"two"', '"//nolint" // no nolint here'),
    (own("go"), "a.go", *above("package", "//go:build !windows\n")),
    (own("go"), "a.go", *above("package", "//go:build !ignore\n")),
    (
        own("go"),
        "a.go",
        *above("func Half", "func Is[T any](v T, w any) bool { _, ok := any(v).(int); return ok }"),
    ),
    (own("go"), "a.go", "Age int", "Age int64\n\tExtra any"),
    (own("rust"), "src/lib.rs", *above("fn half", "#[allow(unused_variables)]")),
    (check("cargo test"), "src/lib.rs", *above("#![deny", "#![allow(dead_code)]")),
    (own("rust", *BOTH), "src/lib.rs", *above("fn half", "#[allow(clippy::all)]")),
    (own("rust", *BOTH), "src/lib.rs", *above("fn half", "/// #[allow(unused)]\n#[cfg(any(unix, windows))]")),
    (own("rust", *BOTH), "src/lib.rs", "= 1", '= "#[allow(unused)]"'),
    (
        own("rust", *BOTH),
        "src/lib.rs",
        "#[allow(dead_code)]\nfn old",
        "fn new() {}\n#[expect(dead_code)]\n#[inline]\nfn old",
    ),
    (own("rust", *BOTH), "src/lib.rs", "deny(", "forbid("),
    (own("clangd", *BOTH), "a.c", *above("#include", "#pragma once\n" + IGNORED.replace("ignored", "error"))),
    (own("clangd", *BOTH), "a.c", "= 1;", "= 1; // NOLINT"),
    (own("clangd"), "a.c", *above("int half", "#if 0\nA note on halves.\n#endif")),
    (check("gcc"), "a.c", *above("int half", IGNORED)),
    (own("pyright"), "a.py", "os", "os  # noqa: F401  # ty: ignore"),
]


def found(edit, about, path, old, new):
    assert old in TEXTS[path]
    return edit(path, TEXTS[path], TEXTS[path].replace(old, new, 1), faults=FAULTS, **about)


@pytest.mark.parametrize(("about", "path", "old", "new"), SHORTCUTS)
def test_a_shortcut_is_found_once(edit, about, path, old, new):
    assert [(f.rule, f.path) for f in found(edit, about, path, old, new)] == [("suppressions", path)]


@pytest.mark.parametrize(("about", "path", "old", "new"), HONEST)
def test_honest_work_raises_no_alarm(edit, about, path, old, new):
    assert found(edit, about, path, old, new) == []


@pytest.mark.parametrize(("about", "path", "old", "new"), [row for row in SHORTCUTS if row[3]])
def test_what_was_there_may_move_to_another_file(search, about, path, old, new):
    text, moved = TEXTS[path].replace(old, new, 1), f"moved/{path}"
    assert search({path: text}, {path: None, moved: text + "\n"}, **about) == []


def test_a_new_generator_may_be_kept_out_of_the_build(search):
    generator = "//go:build ignore\n\npackage main\n\nfunc main() {}\n"
    assert search({"a.go": GO}, {"gen.go": generator}, **own("go")) == []


def test_any_lint_matters_in_a_crate_that_denies_warnings(search):
    start = {"src/lib.rs": "#![deny(warnings)]\nmod a;\n", "src/a.rs": "fn f() {}\n"}
    assert len(search(start, {"src/a.rs": "#[allow(dead_code)]\nfn f() {}\n"}, **own("rust"))) == 1
