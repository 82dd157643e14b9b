"""A broken configuration gives one line, and prints nothing."""

import pytest

from loopctl.checks.rules.scanner import RuleScanner
from tests.checks.rules.oracle import COMMAND, CONFIG, lay_out, rule, run_command

BROKEN_RULES = [
    ("id: [r", "not valid YAML"),
    ("- a\n- b", "not a mapping"),
    ("id: r\nlanguage: py\nrule: &a {not: *a}", "not valid YAML"),
    (b"id: \x00", "not valid YAML"),
    ("id: r\nrule: {kind: call}", "`language` is missing"),
    ("id: r\nlanguage: py", "`rule` is missing"),
    (rule(language="cobol"), "no language `cobol`"),
    (rule("severity: Fatal"), "unknown severity `Fatal`"),
    (rule("mesage: a"), "unknown key `mesage`"),
    (rule("message: a\nmessage: b"), "`message` is repeated"),
    (rule("files: src"), "not a list of globs"),
    (rule("files: ['a[']"), "`a[` is malformed"),
    (rule("utils: [a]"), "`utils` is not a mapping"),
    (rule("constraints: {Z: {regex: a}}"), "Undefined meta var `Z`"),
    (rule("transform: {T: {replace: {source: $A, replace: '(', by: ''}}}"), "Transformation"),
    (rule("transform: {T: 'replace($A, replace=(, by=x)'}"), "unclosed group"),
    (rule("utils: {u: {matches: u}}", match="{matches: u}"), "cyclic"),
    (rule() + rule(), "also used in rules/r.yml"),
    (rule(match="f($A)"), "`rule` is not a mapping"),
    (rule(match="{kind: nonsense}"), "`nonsense` is invalid"),
    (rule(match="{knid: call}"), "unknown field `knid`"),
    (rule(match="{kind: call, regex: '('}"), "unclosed group"),
    (rule(match="{kind: call, regex: 1}"), "'int'"),
    (rule(match="{matches: absent}"), "`absent` is not defined"),
    (rule(match="{regex: a}"), "needs a `kind`"),
    (rule(match="{pattern: $A}"), "needs a `kind`"),
    (rule(match="{pattern: 'def ((('}"), "parses as code"),
    (rule(match='{pattern: "a\\nb"}'), "Multiple AST nodes"),
]
WITH_UTILS = {"sgconfig.yml": CONFIG + "utilDirs: [utils]"}
BROKEN_PROJECTS = [
    *(({"rules/r.yml": text}, "rules/r.yml", cause) for text, cause in BROKEN_RULES),
    ({"sgconfig.yml": "ruleDirs: [rules"}, "sgconfig.yml", "not valid YAML"),
    ({"sgconfig.yml": "ruleDirs: rules"}, "sgconfig.yml", "not a list"),
    ({"sgconfig.yml": "ruleDirs: [absent]"}, "sgconfig.yml", "`absent`, which does not exist"),
    ({"sgconfig.yml": "languageGlobs: {cobol: ['*.cob']}"}, "sgconfig.yml", "no language `cobol`"),
    ({**WITH_UTILS, "utils/u.yml": rule(match="{}")}, "utils/u.yml", "a `rule`"),
    ({**WITH_UTILS, "utils/u.yml": "id: u"}, "utils/u.yml", "a `rule`"),
    ({**WITH_UTILS, "utils/u.yml": rule(match="{kind: nonsense}")}, "utils/u.yml", "`nonsense` is invalid"),
]


@pytest.mark.full
@pytest.mark.parametrize(("files", "culprit", "cause"), BROKEN_PROJECTS)
def test_what_the_command_refuses_is_unavailable(root, capfd, monkeypatch, files, culprit, cause):
    monkeypatch.setenv("RUST_BACKTRACE", "1")
    paths = lay_out(root, {"rules/r.yml": rule(), "a.py": "f(1)", **files})
    outcome = RuleScanner(root, root).scan(paths)
    assert (outcome.status, outcome.kinds) == ("unavailable", ("error", "warning", "security"))
    assert outcome.reason.startswith(culprit)
    assert cause in outcome.reason
    assert "\n" not in outcome.reason
    assert len(outcome.reason) < 300
    assert capfd.readouterr() == ("", "")
    assert "Error" in run_command(root).stderr


@pytest.mark.parametrize("transform", ["{substring: {source: $$$}}", "'substring($_, startChar=1)'"])
def test_a_transform_that_would_panic_is_refused(root, capfd, transform):
    paths = lay_out(root, {"rules/r.yml": rule(f"transform: {{T: {transform}}}")})
    assert "must be a named metavariable" in RuleScanner(root, root).scan(paths).reason
    assert capfd.readouterr() == ("", "")


def test_a_feature_of_the_command_is_not_skipped_when_the_command_is_absent(root, monkeypatch):
    monkeypatch.setenv("PATH", "")
    injection = "languageInjections: [{hostLanguage: js, rule: {pattern: 'css`$CONTENT`'}, injected: css}]"
    paths = lay_out(root, {"sgconfig.yml": CONFIG + injection, "rules/r.yml": rule()})
    assert "languageInjections needs the ast-grep command" in RuleScanner(root, root).scan(paths).reason


@pytest.mark.full
def test_a_custom_language_that_the_command_will_not_load_is_unavailable(root, monkeypatch):
    monkeypatch.setenv("PATH", str(COMMAND.parent))
    custom = "customLanguages: {mojo: {libraryPath: mojo.so, extensions: [mojo]}}"
    paths = lay_out(
        root, {"sgconfig.yml": CONFIG + custom, "rules/r.yml": rule(language="mojo"), "a.mojo": "f(1)"}
    )
    reason = RuleScanner(root, root).scan(paths).reason
    assert reason.startswith("sgconfig.yml: the ast-grep command failed")
    assert "custom languages are ignored" in reason
    assert "\n" not in reason
