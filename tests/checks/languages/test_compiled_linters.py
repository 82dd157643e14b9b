"""Clippy and golangci-lint, beside the compilers' checkers."""

import os
import shutil
import subprocess

import pytest

from loopctl.checks.cold import measure_cold
from loopctl.checks.project_tools import choose_checkers
from loopctl.judge.ledger import books, enter, open_ledger
from loopctl.model.outcomes import Unavailable, findings_of
from loopctl.workspace.tree import scan
from tests.support import toolchains
from tests.support.checkers import clippy_says, golangci_lint_says, kinds
from tests.support.files import write
from tests.support.sandbox import told

pytestmark = pytest.mark.full

CRATE = '[package]\nname = "{}"\nedition = "2021"\n'
RETURN = "pub fn one() -> u8 {\n    return 1;\n}\n"
WORKSPACE = {
    "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n',
    "crates/a/Cargo.toml": CRATE.format("a") + '[lints.clippy]\nunwrap_used = "warn"\n',
    "crates/a/src/lib.rs": RETURN
    + "pub fn get(a: Option<u8>) -> u8 {\n    let idle = 1;\n    a.unwrap()\n}\n",
    "crates/b/Cargo.toml": CRATE.format("b") + '[dependencies]\na = { path = "../a" }\n',
    "crates/b/src/lib.rs": RETURN,
}
MODULE = "module example.test/{}\n\ngo 1.22\n"
UNCHECKED = "package a\n\nfunc fail() error { return nil }\n\nfunc F() {\n" + "\tfail()\n" * 5 + "}\n"
MODULES = {
    "one/go.mod": MODULE.format("one"),
    "one/a/a.go": UNCHECKED,
    "one/b/b.go": "package b\n\nfunc B(a bool) bool { return a || a }\n"
    "func C(a bool) bool { return a == true }\n",
    "two/go.mod": MODULE.format("two"),
    "two/t.go": "package two\n\nfunc idle() {}\n",
}
MEDDLING = """version: "2"
issues: {fix: true, new-from-rev: HEAD}
output: {path-prefix: elsewhere, formats: {html: {path: report.html}, json: {path: report.json}}}
"""


@pytest.fixture
def choose(root, scope_of):
    def start(files, **fields):
        write(root, files)
        scope = scope_of(root, **fields)
        return choose_checkers(scope, scan(scope), spares=())

    return start


def measure(root, scope):
    """The outcomes, less the rules'. No file may change."""
    before = {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}
    outcomes = [outcome for outcome in measure_cold(scope, 300) if outcome.source != "ast-grep"]
    assert {path: path.is_file() and path.read_bytes() for path in root.rglob("*")} == before
    return outcomes


def reason(outcomes):
    return next(outcome.reason for outcome in outcomes if isinstance(outcome, Unavailable))


def test_clippy(root, choose, monkeypatch):
    toolchains.use(monkeypatch, "cargo", "cargo-clippy")
    scope = choose(WORKSPACE).scope
    assert scope.set_up["clippy"] == {"": "crates/a/Cargo.toml"}
    assert "cargo clippy --workspace --all-targets" in scope.commands
    start = measure(root, scope)
    assert kinds(start, "clippy") == clippy_says(root)
    assert len(findings_of(start)) == 4

    source = WORKSPACE["crates/a/src/lib.rs"]
    write(root, {"crates/a/src/lib.rs": source + 'pub const N: u8 = "";\n'})
    after = books(enter(open_ledger(start), measure(root, scope), {}))
    assert (after.fixed, [(f.source, f.rule) for f in after.new]) == ([], [("rust", "E0308")])

    write(root, {"crates/a/src/lib.rs": source + "pub fn same(a: u8) -> bool {\n    a == a\n}\n"})
    denied = measure(root, scope)
    assert [(f.kind, f.rule) for f in books(enter(open_ledger(start), denied, {})).new] == [
        ("error", "clippy::eq_op")
    ]
    assert "crates/b/src/lib.rs" in {finding.path for finding in findings_of(denied)}

    write(root, {"clippy.toml": "no-such-option = 1\n"})
    assert "clippy.toml (unknown field `no-such-option`). Correct them." in reason(measure(root, scope))


def test_rustups_proxy_for_clippy_is_not_clippy(root, choose, monkeypatch, tmp_path):
    toolchains.use(monkeypatch, "cargo")
    write(
        tmp_path,
        {"bin/cargo-clippy": "#!/bin/sh\necho \"error: 'cargo-clippy' is not installed\" >&2; exit 1\n"},
    )
    (tmp_path / "bin/cargo-clippy").chmod(0o755)
    monkeypatch.setenv("CARGO_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    choice = choose(WORKSPACE)
    assert "rustup component add clippy" in reason(choice.missing)
    assert [(f.source, f.rule) for f in findings_of(measure(root, choice.scope))] == [
        ("rust", "unused_variables")
    ]


def test_golangci_lint(root, choose, monkeypatch):
    toolchains.use(monkeypatch, "go", "golangci-lint")
    scope = choose(MODULES | {".golangci.yml": 'version: "2"\n'}).scope
    expected = golangci_lint_says(root, "one") + golangci_lint_says(root, "two")
    write(root, {".golangci.yml": MEDDLING})
    subprocess.run("git init -q && git add -A && git commit -qm start", shell=True, cwd=root, check=True)
    start = measure(root, scope)
    assert kinds(start, "golangci-lint") == expected
    assert len(findings_of(start)) == expected.total() == 9

    write(root, {"one/a/broken.go": 'package a\n\nvar N int = ""\n', "one/b/b.go": "package b\n"})
    after = books(enter(open_ledger(start), measure(root, scope), {}))
    assert [finding.path for finding in after.fixed] == ["one/b/b.go"] * 3
    assert [(finding.source, finding.rule) for finding in after.new] == [("go", "compile")]

    shutil.rmtree(root / "two")
    write(root, {".golangci.yml": "linters: {enable: [errcheck]}\n"})
    assert "golangci-lint migrate" in reason(measure(root, scope))
    write(root, {".golangci.yml": 'version: "2"\nlinters: {enable: [nonesuch]}\n'})
    assert "nonesuch" in reason(measure(root, scope))


def test_a_new_lint_or_its_suppression_keeps_a_loop_from_completing(box):
    toolchains.equip(box, "cargo", "cargo-clippy", "go", "golangci-lint")
    rust = {"Cargo.toml": CRATE.format("a"), "clippy.toml": "", "src/lib.rs": RETURN}
    box.commit(rust | {"go.mod": MODULE.format("m"), ".golangci.yml": 'version: "2"\n', "a.go": UNCHECKED})
    box.start()
    box.prompt()

    def respond(rust, go):
        box.write({"src/lib.rs": RETURN + rust, "b.go": f"package a\n\n{go}\n"})
        answer = box.stop("<loopctl:done />")
        return told(answer) or answer.get("reason", "")

    two = RETURN.replace("one", "two")
    said = respond(two, "func G() { fail() }")
    assert "src/lib.rs:5:5 clippy::needless_return" in said
    assert "b.go:3:16 errcheck" in said
    said = respond(f"#[expect(clippy::needless_return)]\n{two}", "func G() { fail() } //nolint:errcheck")
    assert "Undo the 2 shortcut(s)" in said
    respond("pub fn two() -> u8 {\n    2\n}\n", "func G() error { return fail() }")
    assert box.ending() == ("complete", 3)
