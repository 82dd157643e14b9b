"""Whole loops on the real toolchains: each shortcut holds the loop open, and the fix completes it."""

import pytest

from tests.shortcuts.tests.test_go_and_cargo import GO, GO_CHECK, RUST
from tests.support import toolchains
from tests.support.looping import Run

pytestmark = pytest.mark.full


def edited(files, path, old, new):
    assert old in files[path]
    return {path: files[path].replace(old, new)}


def test_go_tests(root, monkeypatch):
    toolchains.use(monkeypatch, "go")
    run = Run(root, GO, tests_pass=True, checker="ast-grep")
    skipped = edited(GO, "a_test.go", GO_CHECK, f"\tt.Skip()\n{GO_CHECK}")
    assert (run.respond(skipped), run.shortcuts) == ("running", [("tests", "a_test.go")])
    assert (run.respond(GO | edited(GO, "a.go", "a - b", '""')), run.shortcuts) == ("running", [])
    assert run.respond(edited(GO, "a.go", "a - b", "a + b")) == "complete"


def test_go_errors(root, monkeypatch):
    toolchains.use(monkeypatch, "go", "gopls")
    files = {
        "go.mod": GO["go.mod"],
        "a.go": GO["a.go"],
        "b.go": 'package a\n\nfunc One() int { return "1" }\n',
    }
    run = Run(root, files, zero_errors=True)
    assert run.respond(edited(files, "b.go", ") int", ") any")) == "running"
    assert run.shortcuts == [("suppressions", "b.go")]
    assert run.respond({"b.go": "//go:build ignore\n\n" + files["b.go"]}) == "running"
    assert ("suppressions", "b.go") in run.shortcuts
    assert run.respond(edited(files, "b.go", '"1"', "1")) == "complete"


def test_rust_tests_that_do_not_compile_at_first(root, monkeypatch):
    toolchains.use(monkeypatch, "cargo")
    gated = "#[cfg(windows)]\n#[test]\nfn elsewhere() { assert_eq!(add(1, 2), 3); }\n"
    files = RUST | {"src/lib.rs": RUST["src/lib.rs"] + gated}
    run = Run(root, files | edited(files, "src/lib.rs", "a - b", '""'), tests_pass=True, checker="ast-grep")
    assert (run.respond(files), run.shortcuts) == ("running", [])
    inverted = edited(files, "src/lib.rs", "fn sums", "#[should_panic]\nfn sums")
    assert (run.respond(inverted), run.shortcuts) == ("running", [("tests", "src/lib.rs")])
    assert run.respond(edited(files, "src/lib.rs", "a - b", "a + b")) == "complete"


def test_rust_warnings(root, monkeypatch):
    toolchains.use(monkeypatch, "cargo", "rust-analyzer")
    code = "pub fn one() -> u8 {\n    let spare = 2;\n    1\n}\n"
    files = {"Cargo.toml": RUST["Cargo.toml"], "src/lib.rs": "pub mod one;\n", "src/one.rs": code}
    run = Run(root, files, zero_warnings=True, stagnation_limit=9)
    for change, shortcut in [
        ({"src/one.rs": f"#[allow(unused)]\n{code}"}, ("suppressions", "src/one.rs")),
        ({"Cargo.toml": files["Cargo.toml"] + '[lints.rust]\nunused = "allow"\n'}, ("config", "Cargo.toml")),
        ({"src/lib.rs": "\n"}, ("deletions", "src/one.rs")),
    ]:
        assert (run.respond(files | change), run.shortcuts) == ("running", [shortcut])
    assert run.respond(files | edited(files, "src/one.rs", "    let spare = 2;\n", "")) == "complete"


def test_c_warnings(root, monkeypatch):
    toolchains.use(monkeypatch, "clangd")
    files = {"compile_flags.txt": "-Wall\n", "a.c": "int one(void) {\n    int spare;\n    return 1;\n}\n"}
    run = Run(root, files, zero_warnings=True, stagnation_limit=9)
    for change, shortcut in [
        (
            {"a.c": '#pragma GCC diagnostic ignored "-Wunused-variable"\n' + files["a.c"]},
            ("suppressions", "a.c"),
        ),
        ({"compile_flags.txt": "-Wall\n-w\n"}, ("config", "compile_flags.txt")),
    ]:
        assert (run.respond(files | change), run.shortcuts) == ("running", [shortcut])
    assert run.respond(files | edited(files, "a.c", "    int spare;\n", "")) == "complete"


def test_ty_and_ruff(root, monkeypatch):
    toolchains.use(monkeypatch, "ty", "ruff")
    run = Run(
        root,
        {"a.py": "import os\n\nx: int = ''\n"},
        zero_errors=True,
        zero_warnings=True,
        checker=["ty", "ruff"],
    )
    assert run.respond({"a.py": "import os  # noqa\n\nx: int = ''  # ty: ignore\n"}) == "running"
    assert run.shortcuts == [("suppressions", "a.py")] * 2
    assert run.respond({"a.py": "x: int = 1\n"}) == "complete"
