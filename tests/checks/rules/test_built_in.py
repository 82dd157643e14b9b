"""Each built-in rule against code that has its flaw, and against look-alikes that do not."""

import pytest

from loopctl.checks.rules.built_in import built_in_rules
from loopctl.checks.rules.scanner import RuleScanner
from tests.checks.rules.go_cases import CASES as GO
from tests.checks.rules.javascript_cases import CASES as JAVASCRIPT
from tests.checks.rules.python_cases import CASES as PYTHON
from tests.checks.rules.rust_cases import CASES as RUST
from tests.support.files import CHECKOUT, write


def examples(side):
    for cases, suffixes in (
        (PYTHON, ["py"]),
        (JAVASCRIPT, ["js", "ts", "tsx"]),
        (GO, ["go"]),
        (RUST, ["rs"]),
    ):
        for rule, sides in cases.items():
            for index, code in enumerate(sides[side]):
                yield pytest.param(rule, code, suffixes, id=f"{rule}-{index}")


def scan(root, files):
    write(root, files)
    return RuleScanner(root, root).scan(list(files))


@pytest.mark.parametrize(("rule", "code", "suffixes"), list(examples("flawed")))
def test_a_flaw_is_found_once(root, rule, code, suffixes):
    outcome = scan(root, {f"a.{suffix}": code for suffix in suffixes})
    assert [(f.path, f.rule, f.kind) for f in outcome.findings] == [
        (f"a.{s}", rule, "security") for s in suffixes
    ]
    assert outcome.blind == ()


@pytest.mark.parametrize(("rule", "code", "suffixes"), list(examples("safe")))
def test_a_look_alike_is_not_found(root, rule, code, suffixes):
    outcome = scan(root, {f"a.{suffix}": code for suffix in suffixes})
    assert (outcome.findings, outcome.blind) == ((), ())


@pytest.mark.parametrize(
    ("language", "cases"), [("python", PYTHON), ("javascript", JAVASCRIPT), ("go", GO), ("rust", RUST)]
)
def test_every_rule_has_both_sorts_of_case_and_is_in_the_manual(language, cases):
    ids = [rule.id for rule in built_in_rules(language)]
    manual = (CHECKOUT / "docs/rules.md").read_text()
    assert sorted(ids) == sorted(cases)
    assert all(sides["flawed"] and sides["safe"] for sides in cases.values())
    assert [name for name in ids if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("language", ["python", "javascript", "go", "rust"])
def test_no_message_can_quote_the_code(language):
    assert [rule.id for rule in built_in_rules(language) if "$" in rule.message] == []


def test_a_finding_points_at_the_call(root):
    code = (
        "import subprocess\n\n\ndef show(name: str) -> None:\n    subprocess.run(f'cat {name}', shell=True)\n"
    )
    [finding] = scan(root, {"show.py": code}).findings
    assert (finding.source, finding.path, finding.line, finding.column) == ("ast-grep", "show.py", 5, 5)


@pytest.mark.parametrize("suffix", ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"])
def test_javascript_rules_cover_every_dialect(root, suffix):
    assert [f.rule for f in scan(root, {f"a.{suffix}": "eval(input)"}).findings] == ["js-code-injection"]


@pytest.mark.parametrize(
    ("name", "code", "rule"),
    [
        ("a.tsx", "const a = <p dangerouslySetInnerHTML={{ __html: bio }} />", "js-html-injection"),
        ("a.jsx", "const a = <p dangerouslySetInnerHTML={{ __html: bio }} />", "js-html-injection"),
        ("a.ts", "import cp = require('child_process')\ncp.exec(command as string)", "js-shell-injection"),
        (
            "a.ts",
            "class A { private password: string = 'not' + x; secret: string = 'made4up' }",
            "js-hardcoded-credential",
        ),
    ],
)
def test_syntax_of_one_dialect(root, name, code, rule):
    assert [f.rule for f in scan(root, {name: code}).findings] == [rule]


def test_a_very_long_concatenation_does_not_overflow_the_stack(root):
    chain = " + ".join(["name", *["'a'"] * 20_000])
    files = {"a.py": f"eval({chain})", "a.js": f"eval({chain}); res.send(req.query.a + {chain})"}
    assert {f.rule for f in scan(root, files).findings} >= {"py-code-injection", "js-code-injection"}


def test_nor_does_one_in_go_or_rust(root):
    chain = " + ".join(['"select a from "', "name", *['"a"'] * 20_000])
    files = {
        "a.go": f"package a\nfunc f(name string) {{ db.Query({chain}) }}",
        "a.rs": f"fn f() {{ db.query({chain} + name); }}",
    }
    assert {f.rule for f in scan(root, files).findings} == {"go-sql-injection", "rs-sql-injection"}
