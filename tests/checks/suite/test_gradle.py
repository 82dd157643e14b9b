"""The quick tests replay lines that Gradle 9.3.1 printed."""

import shlex

import pytest

from tests.support.files import installed, write

REPORTS = "**/build/test-results/test"


def source(module):
    return f"{module}/src/test/java/SumTest.java"


def report(module):
    return f"{module}/build/test-results/test/TEST-SumTest.xml"


def results(inside=""):
    return f'<testsuite><testcase name="adds" classname="SumTest">{inside}</testcase></testsuite>\n'


def printing(*lines):
    return shlex.join(["printf", "%s\\n", *lines])


@pytest.fixture
def built(root):
    """Two modules with a test of the same name, and the reports of an earlier run."""
    write(root, {"passed": results(), "failed": results("<failure/>")})
    for module in ("a", "libs/b"):
        write(root, {source(module): "", report(module): results()})


@pytest.mark.usefixtures("built")
def test_old_reports_are_changed_once_and_never_read(root, measure):
    for _ in range(2):
        outcome = measure(f"cp passed {report('a')}", junit=REPORTS)
        assert (outcome.findings, outcome.tests_run) == ((), {source("a"): ("adds",)})
        assert (root / report("libs/b")).read_text() == results() + "\n"


@pytest.mark.usefixtures("built")
@pytest.mark.parametrize("rewrite", ["true", f"cp passed {report('a')}"])
def test_a_task_that_is_skipped_all_the_same_gives_no_verdict(measure, rewrite):
    log = printing("> Task :a:test", "> Task :libs:b:test UP-TO-DATE", "BUILD SUCCESSFUL in 24s")
    assert "`test --rerun`" in measure(f"{rewrite}; {log}", junit=REPORTS).reason


@pytest.mark.usefixtures("built")
def test_modules_that_a_failed_build_did_not_reach_are_not_known_to_pass(measure):
    outcome = measure(f"cp failed {report('a')}; false", junit=REPORTS)
    assert [(f.rule, f.path) for f in outcome.findings] == [("test-failed", source("a"))]
    assert outcome.blind == (source("libs/b"),)


def test_no_source_means_no_tests_only_if_it_holds_for_every_module(measure):
    log = ["> Task :empty:testClasses UP-TO-DATE", "> Task :empty:test NO-SOURCE"]
    assert [f.rule for f in measure(printing(*log), junit=REPORTS).findings] == ["no-tests"]
    assert "was not written" in measure(printing(*log, "> Task :a:test"), junit="elsewhere").reason


@pytest.mark.full
def test_real_gradle_runs_what_was_up_to_date(root, tmp_path, measure):
    jars = ", ".join(f"'{installed('junit/usr/share/java') / name}.jar'" for name in ("junit4", "hamcrest"))
    modules, tools = ("changed", "cached", "same"), installed("gradle")
    test = "public class SumTest { @org.junit.Test public void %s() {} }"
    build = f"subprojects {{ apply plugin: 'java'; dependencies {{ testImplementation files({jars}) }} }}"
    write(root, {"build.gradle": build, "settings.gradle": f"include{(*modules, 'empty')}", "empty/x": ""})
    write(root, {source(module): test % module for module in modules})
    env = [f"JAVA_HOME={tools}/lib/jvm", f"GRADLE_USER_HOME={tmp_path}/gradle"]
    env.append("JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    flags = ["--offline", "--no-daemon", "--build-cache"]
    command = shlex.join(["env", *env, f"{tools}/bin/gradle", *flags, "test"])
    expected = {source(module): (module,) for module in modules}
    outcome = measure(command, junit=REPORTS, timeout=300)
    assert (outcome.findings, outcome.tests_run) == ((), expected)

    write(root, {source("changed"): test % "anew"})
    outcome = measure(f"rm -r cached/build; {command} --quiet", junit=REPORTS, timeout=300)
    assert (outcome.findings, outcome.tests_run) == ((), expected | {source("changed"): ("anew",)})
