import os
import subprocess

import pytest

from loopctl.checks.cold import measure_cold
from tests.support import toolchains
from tests.support.checkers import cargo_says, kinds
from tests.support.files import write
from tests.support.sandbox import told

pytestmark = pytest.mark.full

CRATE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
BAD, GOOD = 'pub fn count() -> i32 { "one" }\n', "pub fn count() -> i32 { 1 }\n"
# rust-analyzer has no borrow checker.
MOVED = "pub fn twice(s: String) { drop(s); drop(s); }\n"
NOTHING = ([], [])


@pytest.fixture(autouse=True)
def _cargo(monkeypatch):
    toolchains.use(monkeypatch, "cargo")


@pytest.fixture
def cold(root, scope_of):
    return lambda **fields: measure_cold(scope_of(root, checkers=("rust",), **fields), 300)


def test_edits_creations_and_deletions(referee):
    toolchains.require("rust-analyzer")
    lib = "pub mod a;\npub fn user() -> i32 { a::count() }\n"
    files = {"Cargo.toml": CRATE.format("one"), "src/lib.rs": lib, "src/a.rs": BAD + MOVED}
    rust = referee(files, "rust", cargo_says)
    assert [finding.rule for finding in rust.measure().findings] == ["E0308", "E0382"]
    assert rust.edit({"src/a.rs": BAD + MOVED + "// More.\n"}) == NOTHING
    assert rust.edit({"src/a.rs": GOOD + MOVED}) == (["src/a.rs:1"], [])
    assert rust.edit({"src/a.rs": "pub fn count() -> bool { true }\n" + MOVED}) == ([], ["src/lib.rs:2"])
    assert rust.edit({"src/lib.rs": lib + "pub mod b;\n", "src/b.rs": BAD}) == ([], ["src/b.rs:1"])
    # New settings bring a new server, and the command's words for what the old one reported.
    assert rust.edit({"Cargo.toml": CRATE.format("one") + "# More.\n"}) == NOTHING
    assert len(rust.measure().findings) == 3
    assert rust.edit({"src/b.rs": None, "src/b/mod.rs": BAD}) == NOTHING
    assert rust.edit({"src/a.rs": "pub fn count( {\n"})[0] == []
    assert rust.measure().blind == ("src/a.rs", "src/b/mod.rs", "src/lib.rs")
    rust.edit({"src/lib.rs": "fn unused() {}\n", "src/a.rs": None, "src/b/mod.rs": None})
    assert [(f.kind, f.rule) for f in rust.measure().findings] == [("warning", "dead_code")]


def test_what_depends_on_a_broken_crate_is_out_of_sight(root, cold):
    write(root, {
        "Cargo.toml": '[workspace]\nmembers = ["base", "user"]\nresolver = "2"\n',
        "base/Cargo.toml": CRATE.format("base"), "base/src/lib.rs": BAD,
        "base/src/main.rs": "mod cli;\nfn main() {}\n", "base/src/cli.rs": BAD,
        "user/Cargo.toml": CRATE.format("user") + '[dependencies]\nbase = { path = "../base" }\n',
        "user/src/lib.rs": BAD,
    })  # fmt: skip
    [whole], [part] = cold(), cold(folder="user")
    assert kinds([whole], "rust") == cargo_says(root) == {("base/src/lib.rs", 1, "error"): 1}
    assert whole.blind == ("base/src/cli.rs", "base/src/main.rs", "user/src/lib.rs")
    assert (part.findings, part.blind) == (whole.findings, ("user/src/lib.rs",))


def test_each_workspace_counts_once_and_no_lock_file_is_written(root, cold):
    write(root, {"a/Cargo.toml": CRATE.format("a"), "a/src/lib.rs": BAD})
    subprocess.run(["cargo", "generate-lockfile", "--quiet"], cwd=root / "a", check=True)
    locked = (root / "a/Cargo.lock").read_text()
    write(root, {
        "a/Cargo.toml": CRATE.format("a") + '[dependencies]\nb = { path = "../b" }\n',
        "b/Cargo.toml": CRATE.format("b"), "b/src/lib.rs": "fn unused() {}\n",
        "fixtures/c/Cargo.toml": "broken on purpose", "fixtures/c/src/lib.rs": BAD,
    })  # fmt: skip
    assert kinds(cold(), "rust") == {("a/src/lib.rs", 1, "error"): 1, ("b/src/lib.rs", 1, "warning"): 1}
    assert [path.read_text() for path in root.rglob("Cargo.lock")] == [locked]
    assert not list(root.rglob("target"))


def test_an_older_file_that_is_moved_into_place_is_seen(root, cold):
    write(root, {"Cargo.toml": CRATE.format("one"), "src/lib.rs": GOOD, "old.txt": BAD})
    subprocess.run(["cargo", "generate-lockfile", "--quiet"], cwd=root, check=True)
    os.utime(root / "old.txt", (1e9, 1e9))
    assert not cold()[0].findings
    (root / "old.txt").replace(root / "src/lib.rs")
    assert len(cold()[0].findings) == 1


@pytest.mark.parametrize("fault", [{"Cargo.toml": "[package"}, {"build.rs": "fn main() { panic!() }"}])
def test_a_build_that_cannot_start_is_not_clean(root, cold, fault):
    write(root, {"Cargo.toml": CRATE.format("one"), "src/lib.rs": GOOD} | fault)
    assert [outcome.status for outcome in cold()] == ["unavailable"]


def test_rustups_proxy_is_no_server_and_cargo_still_counts(root, tmp_path, scope_of, warm_checks):
    write(root, {"Cargo.toml": CRATE.format("one"), "src/lib.rs": BAD})
    write(tmp_path, {"bin/rust-analyzer": "#!/bin/sh\necho 'error: Unknown binary' >&2\nexit 1\n"})
    (tmp_path / "bin/rust-analyzer").chmod(0o755)
    path = f"{tmp_path}/bin:{os.environ['PATH']}"
    checks = warm_checks(scope_of(root, checkers=("rust",), shell_path=path))
    [checker] = checks.look().checkers
    assert "rustup component add rust-analyzer" in checks.diagnose(checker, "src/lib.rs").reason
    assert kinds(checks.measure(), "rust") == {("src/lib.rs", 1, "error"): 1}


def test_a_loop(box):
    toolchains.equip(box, "cargo", "rust-analyzer")
    box.commit({"Cargo.toml": CRATE.format("one"), "src/lib.rs": BAD + MOVED})
    box.start("--edit-timeout", "60s")
    box.prompt()
    assert "Fixed (1)" in box.edit({"src/lib.rs": GOOD + MOVED})
    assert "E0382" in told(box.stop())
    box.edit({"src/lib.rs": GOOD + "pub fn twice(s: String) { drop(s); }\n"})
    box.stop()
    assert box.ending() == ("complete", 2)
    assert box.run("git", "status", "--short").stdout == " M src/lib.rs\n"


def test_a_dependency_far_above_the_project_needs_no_lock_file(root, scope_of):
    manifest = CRATE.format("one") + '[dependencies]\nfar = { path = "../../far" }\n'
    write(root, {"far/Cargo.toml": CRATE.format("far"), "far/src/lib.rs": GOOD})
    write(root, {"in/one/Cargo.toml": manifest, "in/one/src/lib.rs": BAD})
    outcomes = measure_cold(scope_of(root / "in/one", checkers=("rust",)), 300)
    assert kinds(outcomes, "rust") == {("src/lib.rs", 1, "error"): 1}
    assert not list(root.rglob("Cargo.lock"))


def test_an_error_that_the_server_misses_does_not_fix_a_dependant(referee, monkeypatch):
    toolchains.use(monkeypatch, "cargo", "rust-analyzer")
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\nresolver = "2"\n',
        "a/Cargo.toml": CRATE.format("a"),
        "a/src/lib.rs": GOOD,
        "b/Cargo.toml": CRATE.format("b") + '[dependencies]\na = { path = "../a" }\n',
        "b/src/lib.rs": "pub fn user() -> bool { a::count() }\n",
    }
    rust = referee(files, "rust", cargo_says)
    rust.measure()
    assert rust.edit({"a/src/lib.rs": GOOD.replace("i32", "Unknown")})[0] == []
