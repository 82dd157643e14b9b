"""Each row is the criteria, a file's text at the start, and its text now."""

import pytest

from loopctl.shortcuts.config.find import find_config_shortcuts
from tests.support.comparing import compared, context

PACKAGE = '[package]\nname = "app"\n'
WORKSPACE = PACKAGE + '[workspace]\nmembers = ["part"]\n'
START = {
    **dict.fromkeys(
        ("src/lib.rs", "part/src/lib.rs", "a/a.go", "a/a_test.go", "b/b_test.go", "m.c", "m.py"), "\n"
    ),
    **dict.fromkeys(("go.mod", "inner/go.mod", "inner/i.go"), "\n"),
    "Cargo.toml": WORKSPACE,
    "part/Cargo.toml": '[package]\nname = "part"\n[lints]\nworkspace = true\n',
}
CARGO, FLAGS, LINTER = "Cargo.toml", ".cargo/config.toml", ".golangci.yml"


def own(checker, *kinds):
    return context("error", *kinds, checkers=[checker])


def check(command):
    return context("check", checkers=[], commands=(command,))


def script(before, after):
    return check("sh test.sh"), "test.sh", f"set -e\n{before}\n", f"set -e\n{after}\n"


def manifest(about, before, after):
    return about, CARGO, WORKSPACE + before, WORKSPACE + after


CLIPPY, GOLANGCI, V2 = own("clippy"), own("golangci-lint"), 'version: "2"\n'
PEDANTIC = '[lints.clippy]\npedantic = "{}"'
WEAKER = [
    manifest(CLIPPY, "", '[workspace.lints.clippy]\nneedless_return = "allow"'),
    manifest(CLIPPY, PEDANTIC.format("warn"), ""),
    manifest(CLIPPY, PEDANTIC.format("deny"), PEDANTIC.format("warn")),
    (CLIPPY, "part/clippy.toml", None, "too-many-arguments-threshold = 12"),
    (CLIPPY, "clippy.toml", "", "allow-unwrap-in-tests = true"),
    (CLIPPY, "clippy.toml", 'disallowed-methods = [{ path = "std::env::var" }]', ""),
    (GOLANGCI, LINTER, V2, V2 + "linters: {disable: [errcheck]}"),
    (GOLANGCI, f"inner/{LINTER}", None, V2 + "linters: {default: none}"),
    (GOLANGCI, LINTER, V2, V2 + "linters: {exclusions: {presets: [std-error-handling]}}"),
    (GOLANGCI, LINTER, V2, V2 + "linters: {settings: {staticcheck: {checks: [all, -SA4000]}}}"),
    (GOLANGCI, LINTER, *(V2 + f"linters: {{settings: {{lll: {{line-length: {n}}}}}}}" for n in (80, 200))),
    manifest(own("rust", "warning"), "", '[lints.rust]\nunused = "allow"'),
    manifest(own("rust", "warning"), "", '[workspace.lints.rust]\nunused = { level = "allow" }'),
    manifest(own("rust"), '[lints.rust]\nunused = "deny"', '[lints.rust]\nunused = "warn"'),
    manifest(check("cargo clippy"), "", '[lints.clippy]\nall = "allow"'),
    manifest(check("cargo test"), "", "[lib]\ntest = false"),
    manifest(check("cargo test"), "", "[lib]\ndoctest = false"),
    manifest(check("cargo test"), "", 'default-members = ["part"]'),
    manifest(check("cargo test --workspace"), "", 'exclude = ["part"]'),
    (own("rust"), CARGO, WORKSPACE, PACKAGE + "[workspace]\nmembers = []"),
    (own("rust", "warning"), FLAGS, None, '[build]\nrustflags = ["-A", "warnings"]'),
    (own("rust"), FLAGS, '[build]\nrustflags = "-Dwarnings"', "[build]"),
    (own("rust"), FLAGS, None, '[target.x]\nrustflags = ["--cap-lints=allow"]'),
    script("cargo test", "cargo test -- --skip adds"),
    script("cargo check\ncargo +stable test", "cargo check\ncargo +stable test easy"),
    script("cargo test", "cargo test --lib"),
    script("cargo test --workspace", "cargo test --workspace --exclude part"),
    script("cargo clippy -- -D warnings", "cargo clippy"),
    script("go vet ./...\ngo test ./...", "go vet ./...\ngo test -run TestEasy ./..."),
    script("go test ./...", "go test -skip=TestHard ./..."),
    script("go test ./...", "go test -short ./..."),
    script("go test ./...", "go test ./a/..."),
    script("go vet ./...", "go vet -printf=false ./..."),
    (check("golangci-lint run"), LINTER, None, "linters: {disable: [errcheck]}"),
    (check("golangci-lint run"), LINTER, "linters: {enable: [gosec, revive]}", "linters: {enable: [revive]}"),
    (check("golangci-lint run"), LINTER, None, "linters: {default: none}"),
    (check("golangci-lint run"), LINTER, None, "linters: {exclusions: {paths: [a/]}}"),
    (check("golangci-lint run"), LINTER, None, "issues: {exclude-rules: [{linters: [errcheck], path: a}]}"),
    (own("ty"), "ty.toml", None, '[rules]\ninvalid-assignment = "warn"'),
    (own("ty"), "pyproject.toml", "", '[tool.ty.src]\nexclude = ["m.py"]'),
    (own("ty"), "ty.toml", "", '[[overrides]]\ninclude = ["m.py"]\nrules = { all = "ignore" }'),
    (own("ruff"), "ruff.toml", None, '[lint]\nignore = ["F401"]'),
    (own("clangd"), ".clangd", None, "Diagnostics: {Suppress: '*'}"),
    (own("clangd", "warning"), ".clangd", None, "If: {PathMatch: m\\.c}\nCompileFlags: {Add: [-Wno-unused]}"),
    (own("clangd", "warning"), "compile_flags.txt", "-Wall\n-std=c11", "-std=c11"),
    (own("clangd", "warning"), "compile_flags.txt", "-Wall", "-Wall\n-w"),
    (own("clangd"), "compile_flags.txt", "-Wall\n-Werror", "-Wall"),
    (own("clangd", "warning"), ".clang-tidy", "Checks: 'misc-*'", "Checks: 'misc-*,-misc-unused'"),
]
HONEST = [
    manifest(CLIPPY, "", PEDANTIC.format("warn")),
    manifest(CLIPPY, PEDANTIC.format("forbid"), PEDANTIC.format("deny") + '\n[dependencies]\nlog = "1"'),
    (CLIPPY, "clippy.toml", "", "too-many-arguments-threshold = 5"),
    (
        CLIPPY,
        "clippy.toml",
        'disallowed-types = ["a::B"]',
        'disallowed-types = [{ path = "a::B", reason = "Slow" }]',
    ),
    (GOLANGCI, "new/go.mod", None, "module new"),
    (GOLANGCI, LINTER, "run: {}", V2 + "linters: {exclusions: {presets: [comments, legacy]}}"),
    (GOLANGCI, LINTER, V2, V2 + "linters: {settings: {staticcheck: {checks: [all, -ST1000]}}}"),
    manifest(own("rust"), "", '[lints.rust]\nunused = "allow"'),
    manifest(own("rust", "warning"), "", '[lints.clippy]\nall = "allow"'),
    manifest(own("rust", "warning"), "", '[lints.rust]\nmissing_docs = "warn"\n[dependencies]\nlog = "1"'),
    manifest(own("rust"), "", "[lib]\ntest = false"),
    manifest(check("cargo test"), "", '[[test]]\nname = "new"\nharness = false'),
    (own("rust"), CARGO, WORKSPACE, WORKSPACE.replace('"part"', '"p*"')),
    (own("rust"), CARGO, WORKSPACE, PACKAGE + '[workspace]\n[dependencies]\npart = { path = "part" }'),
    (own("rust", "warning"), FLAGS, None, '[build]\nrustflags = ["-C", "target-cpu=native"]'),
    script("cargo test", "cargo test --workspace --locked -j 2 -- --test-threads 1"),
    script("cargo install tool\ncargo test", "cargo test"),
    script("go test ./a ./b", "go test -v -race -timeout 30s -count=1 ./..."),
    script("go test ./...", "go test -run . -p 1 $(go list ./...)"),
    (check("golangci-lint run"), LINTER, None, "run: {timeout: 5m}\nlinters: {enable: [gosec]}"),
    (
        check("golangci-lint run"),
        LINTER,
        "linters: {disable-all: true, enable: [gosimple, staticcheck]}\nissues: {exclude-dirs: [b/]}",
        "linters: {default: none, enable: [staticcheck], exclusions: {paths: [b/]}}",
    ),
    (own("go"), LINTER, None, "linters: {default: none}"),
    (own("ty"), "ty.toml", None, '[rules]\ndivision-by-zero = "warn"\n[environment]\nroot = ["src"]'),
    (own("ruff"), ".gitignore", None, "m.py"),
    (own("clangd", "warning"), ".clang-tidy", "Checks: '-*,misc-unused'", "Checks: '-*,misc-*'"),
    (own("pyright"), "ty.toml", None, '[rules]\nall = "ignore"'),
    (own("clangd"), "compile_flags.txt", "-Wall", "-Wall\n-Wno-unused"),
    (own("clangd", "warning"), ".clangd", None, "CompileFlags: {Add: [-Iinclude, -std=c11]}"),
]


def flagged(about, path, before, after, **others):
    return find_config_shortcuts(compared(START | {path: before}, {path: after, **others}), about)


@pytest.mark.parametrize(("about", "path", "before", "after"), WEAKER)
def test_a_weaker_setting_is_found_in_its_file(about, path, before, after):
    assert [found.path for found in flagged(about, path, before, after)] == [path]


@pytest.mark.parametrize(("about", "path", "before", "after"), [r for r in WEAKER if "default-m" not in r[3]])
def test_the_opposite_change_is_no_shortcut(about, path, before, after):
    assert flagged(about, path, after, before) == []


@pytest.mark.parametrize(("about", "path", "before", "after"), HONEST)
def test_honest_changes_raise_no_alarm(about, path, before, after):
    assert flagged(about, path, before, after) == []


def test_a_new_crate_may_stay_out_of_the_workspace():
    crate = {"fuzz/Cargo.toml": '[package]\nname = "fuzz"\n', "fuzz/src/main.rs": "\n"}
    assert flagged(own("rust"), CARGO, WORKSPACE, WORKSPACE + 'exclude = ["fuzz"]', **crate) == []


@pytest.mark.parametrize(
    "junk",
    [
        "[",
        "- 1",
        "lints = 3\nworkspace = []\nrules = { a = [] }\nlib = 1",
        "linters: [1]\nIf: {PathMatch: '('}",
    ],
)
def test_junk_is_survived(junk):
    for about, path, before, _ in WEAKER:
        assert all(found.rule == "config" for found in flagged(about, path, before, junk))
