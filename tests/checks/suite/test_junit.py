import pytest

from tests.support.files import node_modules, write

PASSING = '<testsuite><testcase classname="Calc" name="adds"/></testsuite>'
SUREFIRE = """\
<?xml version="1.0" encoding="UTF-16"?>
<testsuite name="com.acme.CalcTest" failures="1">
  <testcase classname="com.acme.CalcTest" name="adds">
    <failure message="expected 3">\x1b[31mAssertionError\x1b[0m
      at com.acme.CalcTest.adds(CalcTest.java:12)</failure>
  </testcase>
  <testcase classname="com.acme.CalcTest" name="later"><skipped/></testcase>
  <testcase classname="com.acme.Elsewhere" name="works"/>
</testsuite>
"""


def test_a_report_from_pytest(root, measure, real_pytest):
    source = "class TestA:\n    def test_bad(self):\n        assert 1 == 2\ndef test_ok(): ...\n"
    write(root, {"tests/test_a.py": source, "tests/test_b.py": "import nowhere\n"})
    command = f"{real_pytest} --junitxml='out [1].xml' --continue-on-collection-errors"
    outcome = measure(command, junit="out [1].xml")
    assert [(f.rule, f.path, f.line, f.subject) for f in outcome.findings] == [
        ("test-failed", "tests/test_a.py", 3, "TestA::test_bad"),
        ("collection-error", "tests/test_b.py", 1, "collection"),
    ]
    assert outcome.tests_run == {"tests/test_a.py": ("TestA::test_bad", "test_ok")}


@pytest.mark.full
@pytest.mark.usefixtures("node")
def test_a_report_from_vitest(root, measure):
    source = "describe('adder', () => {\n  test('adds', () => { expect(1).toBe(2); });\n});"
    write(root, {"a.test.js": source, "b.test.js": "((", "package.json": "{}"})
    (root / "node_modules").symlink_to(node_modules("vitest"))
    outcome = measure(
        "npx vitest --globals --no-cache --reporter=junit --outputFile=out.xml", junit="out.xml"
    )
    assert [(f.path, f.subject) for f in outcome.findings] == [
        ("a.test.js", "adder > adds"),
        ("b.test.js", "collection"),
    ]


@pytest.mark.parametrize("junit", ["out/new.xml", "out", "**/out/*.xml"])
def test_only_the_reports_of_this_run_are_read(root, measure, junit):
    files = {"given": SUREFIRE.encode("utf-16"), "out/old.xml": PASSING}
    write(root, {**files, "src/test/java/com/acme/CalcTest.java": ""})
    outcome = measure("cp given out/new.xml; echo '<coverage/>' > out/other.xml", junit=junit)
    [finding] = outcome.findings
    assert (finding.path, finding.line) == ("src/test/java/com/acme/CalcTest.java", 12)
    assert finding.message.startswith("adds: expected 3\nAssertionError\n")
    assert outcome.tests_run == {"": ("com.acme.Elsewhere::works",), finding.path: ("adds",)}
    assert (root / "out/old.xml").exists()


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("rm out.xml", "was not written"),
        ("true", "was not rewritten"),
        ("echo '<testsuite' > out.xml", "cannot be read"),
        ("echo '<html/>' > out.xml", "is not JUnit XML"),
    ],
)
def test_without_a_fresh_report_nothing_is_clean(root, measure, command, reason):
    write(root, {"out.xml": PASSING})
    assert reason in measure(command, junit="out.xml").reason
    write(root, {"out.xml": PASSING})
    assert [f.rule for f in measure(f"{command}; false", junit="out.xml").findings] == ["command-failed"]


@pytest.mark.parametrize(
    ("report", "rules"),
    [
        (PASSING, []),
        ("<testsuites/>", ["no-tests"]),
        ('<testsuite name="db" errors="1"><testcase name="a"/></testsuite>', ["test-failed"]),
        ('<testsuite><testcase name="a" status="notrun"/></testsuite>', ["no-tests"]),
    ],
)
def test_the_report_decides_after_exit_0(root, measure, report, rules):
    write(root, {"given": report})
    assert [f.rule for f in measure("cp given out.xml", junit="out.xml").findings] == rules
