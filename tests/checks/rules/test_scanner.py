import os

import pytest

from loopctl.checks.rules import scanner as scanner_module
from loopctl.checks.rules.scanner import MAX_BYTES, RuleScanner
from tests.checks.rules.oracle import CONFIG, lay_out, rule
from tests.support.files import write

FLAW = "eval(text)\n"


@pytest.fixture
def scanner(root):
    return RuleScanner(root, root)


@pytest.fixture
def parsed(monkeypatch):
    """The paths that were really scanned, as opposed to remembered."""
    paths = []
    scan_source = scanner_module.scan_source
    monkeypatch.setattr(
        scanner_module, "scan_source", lambda path, *rest: paths.append(path) or scan_source(path, *rest)
    )
    return paths


def found(outcome):
    return [(finding.path, finding.rule) for finding in outcome.findings]


@pytest.mark.parametrize(
    ("rules", "paths", "kinds"),
    [
        ("", ["a.md", "a.java", "a.html"], ()),
        ("", ["a.md", "a.mts"], ("security",)),
        (rule("severity: error") + rule("severity: off", name="q"), ["a.md"], ("error",)),
        (rule("severity: warning") + rule(name="q"), ["a.py"], ("security", "warning", "note")),
        (rule("metadata: {category: security}", language="rust"), ["a.md"], ()),
        (rule("metadata: {category: security}", language="ruby"), ["a.rb"], ("security",)),
    ],
)
def test_kinds_follow_the_rules_and_all_the_paths(root, scanner, rules, paths, kinds):
    lay_out(root, {"rules/r.yml": rules})
    assert scanner.scan(paths, only=[]).kinds == kinds


def test_a_projects_rule_is_a_security_rule_by_category_or_folder(root):
    top = root / "security"
    files = {
        "rules/a.yml": rule("metadata: {category: security}", name="a"),
        "rules/security/x/b.yml": rule(name="b"),
    }
    paths = lay_out(top, {**files, "rules/security.yml": rule(name="c"), "a.py": "f(1)"})
    assert [f.kind for f in RuleScanner(top, top).scan(paths).findings] == ["security", "security", "note"]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (rule(name="py-code-injection"), [2]),
        (rule("severity: off", name="py-code-injection"), []),
        ("id: py-code-injection\nseverity: off", []),
    ],
)
def test_a_projects_rule_replaces_the_built_in_one_of_its_id(root, scanner, text, lines):
    paths = lay_out(root, {"rules/r.yml": text, "a.py": FLAW + "f(1)"})
    assert [finding.line for finding in scanner.scan(paths).findings] == lines


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("eval(a)  # ast-grep-ignore\neval(b)", [2]),
        ("# ast-grep-ignore: py-code-injection\neval(a)\neval(b)", [3]),
        ("# ast-grep-ignore: py-code-injection\n\neval(a)\neval(b)", []),
        ("eval(a)  # ast-grep-ignore: py-weak-hash", [1]),
    ],
)
def test_comments_silence_built_in_rules(root, scanner, code, lines):
    write(root, {"a.py": code})
    assert [finding.line for finding in scanner.scan(["a.py"]).findings] == lines


def test_the_nearest_configuration_covers_its_own_folder(root):
    write(root.parent, {"sgconfig.yml": "ruleDirs: [absent]"})
    write(root, {"app/src/a.py": "f(1)", "b.py": "f(1)"})
    scanner = RuleScanner(root, root / "app/src")
    assert found(scanner.scan(["app/src/a.py", "b.py"])) == []
    lay_out(root, {"rules/r.yml": rule(name="outer")})
    assert found(scanner.scan(["app/src/a.py", "b.py"])) == [("app/src/a.py", "outer"), ("b.py", "outer")]
    lay_out(root / "app", {"rules/r.yml": rule("files: [src/*]", name="inner")})
    assert found(scanner.scan(["app/src/a.py", "b.py"])) == [("app/src/a.py", "inner")]


def test_built_in_rules_look_into_hidden_folders(root, scanner):
    paths = lay_out(root, {"rules/r.yml": rule(), ".github/a.py": FLAW + "f(1)"})
    assert found(scanner.scan(paths)) == [(".github/a.py", "py-code-injection")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_any_encoding(root, scanner, encoding):
    lay_out(
        root, {"rules/r.yml": rule("message: $A"), "é x.py": "# é\r\nf('é'); eval(a)\r\n".encode(encoding)}
    )
    outcome = scanner.scan(["é x.py"])
    assert [(f.line, f.column) for f in outcome.findings] == [(2, 1), (2, 9)]
    # Source code is Unicode, so a letter in cp1252 is read as an unknown one.
    assert (outcome.findings[0].message, outcome.blind) == ("'\ufffd'" if encoding == "cp1252" else "'é'", ())


def test_files_that_do_not_parse_are_blind(root, scanner):
    files = {"error.py": FLAW + "x = = 1", "missing.py": "def f(:\n  pass", "missing.ts": "if (a) { f()"}
    files |= {"empty.py": "", "sound.js": "f('', ``)", "uncovered.java": "class {"}
    write(root, files)
    outcome = scanner.scan(list(files))
    assert outcome.blind == ("error.py", "missing.py", "missing.ts")
    assert found(outcome) == [("error.py", "py-code-injection")]


def test_what_is_gone_or_not_a_file_is_skipped(root, scanner):
    (root / "folder.py").mkdir()
    os.mkfifo(root / "pipe.py")
    outcome = scanner.scan(["gone.py", "folder.py", "pipe.py", "pipe.py/a.py"])
    assert (outcome.findings, outcome.blind) == ((), ())


def test_a_file_that_cannot_be_read_is_not_clean(scanner):
    # Permissions would not stop a superuser.
    name = "a" * 300 + ".py"
    assert scanner.scan([name]).reason.startswith(f"{name}: cannot be read")


def test_a_huge_file_is_not_clean(root, scanner):
    write(root, {"huge.js": b" " * (MAX_BYTES + 1), "huge.json": b" " * (MAX_BYTES + 1)})
    assert (
        scanner.scan(["huge.js"]).reason
        == "huge.js: too large to scan, at over 10 MB. Leave it out with --exclude."
    )
    assert scanner.scan(["huge.json"]).status == "measured"


def test_a_file_too_long_for_the_command_is_blind_but_meets_the_built_in_rules(root, scanner):
    paths = lay_out(root, {"rules/r.yml": rule(), "a.py": FLAW + "f(1)" + (" " * 15 + "\n") * 210_000})
    outcome = scanner.scan(paths)
    assert (found(outcome), outcome.blind) == ([("a.py", "py-code-injection")], ("a.py",))


def test_only_scans_just_those_files_that_are_in_scope(root, scanner, parsed):
    write(root, dict.fromkeys(["a.py", "b.py", "outside.py"], FLAW))
    assert found(scanner.scan(["a.py", "b.py"], only={"b.py", "outside.py"})) == [
        ("b.py", "py-code-injection")
    ]
    assert parsed == ["b.py"]


def test_unchanged_files_are_remembered_until_they_leave(root, scanner, parsed):
    paths = lay_out(root, {"rules/r.yml": rule(), "a.py": FLAW, "b.py": FLAW})
    assert scanner.scan(paths) == scanner.scan(paths)
    scanner.scan(["a.py"])
    scanner.scan(paths)
    assert parsed == ["a.py", "b.py", "b.py"]


def test_a_rewrite_of_the_same_size_and_time_is_seen(root, scanner):
    write(root, {"a.py": FLAW})
    before = (root / "a.py").stat()
    assert found(scanner.scan(["a.py"])) == [("a.py", "py-code-injection")]
    write(root, {"a.py": FLAW.replace("eval", "repr")})
    os.utime(root / "a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert found(scanner.scan(["a.py"])) == []


def test_every_change_to_the_rules_is_seen(root, scanner):
    def after(files):
        write(root, files)
        outcome = scanner.scan(["a.py"], only=["a.py"])
        return [(f.rule, f.column) for f in outcome.findings] if outcome.status == "measured" else None

    assert after({"a.py": "f(1)"}) == []
    assert after({"sgconfig.yml": CONFIG, "rules/r.yml": rule()}) == [("r", 1)]
    assert after({"rules/r.yml": rule(name="s")}) == [("s", 1)]
    assert after({"rules/q.yml": rule(name="q", match="{matches: u}")}) is None
    assert after({}) is None
    with_utils = {"sgconfig.yml": CONFIG + "utilDirs: [utils]", "utils/u.yml": rule(name="u")}
    assert after(with_utils) == [("q", 1), ("s", 1)]
    assert after({"utils/u.yml": rule(name="u", match="{kind: integer}"), "rules/r.yml": None}) == [("q", 3)]
    assert after({"sgconfig.yml": None}) == []
