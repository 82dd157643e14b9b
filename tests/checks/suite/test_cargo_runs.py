import pytest

from tests.support import toolchains
from tests.support.files import write

pytestmark = pytest.mark.full

MANIFEST = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
FAILS = "#[test]\nfn adds() {\n    assert_eq!(1 + 1, 3);\n}\n"
DOCUMENTED = "/// ```\n/// assert!(true);\n/// ```\n/// ```\n/// assert!(false);\n/// ```\npub fn sum() {}\n"


def found(outcome):
    return sorted((f.path, f.subject, f.line) for f in outcome.findings if f.path)


def rules(outcome):
    return sorted(finding.rule for finding in outcome.findings)


@pytest.fixture(autouse=True)
def crate(root, monkeypatch):
    toolchains.use(monkeypatch, "cargo")
    write(root, {"Cargo.toml": MANIFEST.format("my-demo"), "src/lib.rs": ""})


def test_every_target_of_a_workspace_runs_and_each_test_has_its_file(root, measure):
    others = '#[test] #[ignore = "slow"] fn later() {}\n#[test] #[should_panic] fn panics() { panic!() }\n'
    files = {
        "Cargo.toml": MANIFEST.format("my-demo") + '[workspace]\nmembers = ["part"]\n',
        "src/lib.rs": 'mod a;\n#[path = "odd.rs"]\nmod c;\n',
        "src/a.rs": "mod b;\n",
        "src/a/b/mod.rs": f"fn adds() {{}}\nmod tests {{\n{FAILS}{others}}}\n",
        "src/odd.rs": "#[test]\nfn gives() -> Result<(), u8> { Err(7) }\n",
        "tests/whole.rs": FAILS,
        "part/Cargo.toml": MANIFEST.format("part"),
        "part/src/lib.rs": DOCUMENTED + FAILS,
    }
    write(root, files)
    outcome = measure("cargo test --workspace")
    assert found(outcome) == [
        ("part/src/lib.rs", "adds", 10),
        ("part/src/lib.rs", "sum (doc test)[2]", 4),
        ("src/a/b/mod.rs", "tests::adds", 5),
        ("src/odd.rs", "gives", 2),
        ("tests/whole.rs", "adds", 3),
    ]
    assert rules(outcome) == ["test-failed"] * 5
    assert outcome.tests_run["src/a/b/mod.rs"] == ("tests::adds", "tests::panics")
    assert outcome.tests_skipped == {"src/a/b/mod.rs": ("tests::later",)}
    [message] = [f.message for f in outcome.findings if f.path == "tests/whole.rs"]
    assert message.startswith("adds: assertion `left == right` failed")
    assert "right: 3" in message
    assert found(measure("cargo test --lib", folder=root / "part")) == [("part/src/lib.rs", "adds", 10)]


def test_no_test_is_a_finding(root, measure):
    write(root, {"src/lib.rs": "#[test]\n#[ignore]\nfn adds() {}\n"})
    assert rules(measure("cargo test")) == ["no-tests"]
    assert rules(measure("cargo test -- --ignored")) == []


def test_code_that_does_not_compile_hides_every_test(root, measure):
    write(root, {"src/lib.rs": '\npub fn f() -> u8 { "" }\n', "tests/whole.rs": FAILS})
    outcome = measure("cargo test", known_failures=[("tests/whole.rs", "adds")])
    assert (rules(outcome), found(outcome)) == (["collection-error"], [("src/lib.rs", "collection", 2)])
    assert "mismatched types" in outcome.findings[0].message
    assert outcome.blind == ("src/lib.rs", "tests/whole.rs")


def test_a_broken_manifest_is_named(root, measure):
    write(root, {"Cargo.toml": "[package"})
    assert found(measure("cargo test")) == [("Cargo.toml", "collection", 1)]


@pytest.mark.parametrize("body", ["std::process::abort()", "std::process::exit(0)", "ends(); ends()"])
def test_a_run_that_ends_early_is_no_pass(root, measure, body):
    write(root, {"src/lib.rs": f"#[test] fn a() {{}}\n#[test] fn ends() {{ {body} }}\n#[test] fn z() {{}}\n"})
    outcome = measure("cargo test -- --test-threads 1")
    assert (rules(outcome), found(outcome)) == (
        ["command-failed", "test-failed"],
        [("src/lib.rs", "ends", 2)],
    )


@pytest.mark.parametrize(
    "command",
    ["sh test.sh", "cargo -q t -- --nocapture --format terse", "cargo test -v --color always --no-fail-fast"],
)
def test_however_it_is_started(root, measure, command):
    write(root, {"src/lib.rs": FAILS, "test.sh": "cargo build && cargo test | tail -1\n"})
    assert found(measure(command)) == [("src/lib.rs", "adds", 3)]


def test_what_a_test_prints_is_not_a_result(root, measure):
    noisy = '#[test] fn noisy() { std::process::Command::new("echo").arg("hello").status().unwrap(); }'
    quoting = '#[test] fn quoting() { println!("running 1 test\\ntest other ... ok"); panic!() }'
    write(root, {"src/lib.rs": f"{noisy}\n{quoting}\n"})
    outcome = measure("cargo test -- --test-threads 1")
    assert found(outcome) == [("src/lib.rs", "quoting", 2)]
    assert outcome.tests_run == {"src/lib.rs": ("noisy", "quoting")}
