import json
import os
import shutil

import pytest

from tests.support.files import node_modules, write

pytestmark = [pytest.mark.full, pytest.mark.usefixtures("node")]

MIXED = """\
describe('adder', () => {
  test('adds', () => {
    expect(1 + 1).toBe(3);
  });
  test('keeps zero', () => {});
  test.skip('skipped', () => {});
  test.todo('later');
  (test.failing || test.fails)('expected', () => { throw new Error('no'); });
});
"""
PASSES = "test('ok', () => {});\n"
OWN_REPORTER = """\
const mark = () => require('fs').writeFileSync('reported', '');
module.exports = class { onRunComplete() { mark(); } onInit() { mark(); } };
"""


@pytest.fixture(params=["jest", "vitest"])
def runner(request):
    return request.param


@pytest.fixture
def project(root, runner):
    def project(files, script=runner, **settings):
        package = {"name": "demo", "scripts": {"test": script}, "jest": settings}
        write(root, {**files, "package.json": json.dumps(package)})
        if runner == "vitest":
            config = {"cacheDir": "../vite-cache", "test": {"globals": True, **settings}}
            write(root, {"vitest.config.mjs": f"export default {json.dumps(config)};"})
        (root / "node_modules").symlink_to(node_modules(runner))

    return project


def test_each_test_has_a_result(root, project, measure):
    project({"src/café.test.js": MIXED, "src/broken.test.js": "test('a', () => {\n"}, bail=1)
    before = sorted(os.listdir(root))
    outcome = measure("FORCE_COLOR=1 npm test")
    broken, failed = outcome.findings
    assert (broken.rule, broken.path, outcome.blind) == (
        "collection-error",
        "src/broken.test.js",
        ("src/broken.test.js",),
    )
    assert "Error" in broken.message.split("\n")[0]
    assert (failed.path, failed.line, failed.subject) == ("src/café.test.js", 3, "adder > adds")
    assert failed.message.startswith("adder > adds: ")
    assert "\x1b" not in failed.message
    assert "node_modules" not in failed.message
    assert outcome.tests_run == {"src/café.test.js": ("adder > adds", "adder > keeps zero")}
    assert sorted(os.listdir(root)) == before


def test_watch_mode_ends_and_the_projects_reporter_runs(root, runner, project, measure):
    script = f"NODE_OPTIONS=--no-warnings {runner} --watch && echo done"
    project({"a.test.js": PASSES, "mine.cjs": OWN_REPORTER}, script, reporters=["./mine.cjs"])
    outcome = measure("npm test", timeout=60)
    assert (outcome.findings, outcome.tests_run) == ((), {"a.test.js": ("ok",)})
    assert (root / "reported").exists()


@pytest.mark.parametrize("options", ["", "--passWithNoTests"])
def test_no_tests_is_a_finding(runner, project, measure, options):
    project({})
    assert [f.rule for f in measure(f"npx {runner} {options}").findings] == ["no-tests"]


def test_a_failing_hook_is_a_finding(project, measure):
    project(
        {"a.test.js": f"describe('db', () => {{ beforeAll(() => {{ throw Error('down'); }}); {PASSES} }});"}
    )
    [finding] = measure("npm test || true").findings
    assert (finding.rule, finding.path) == ("test-failed", "a.test.js")
    assert "down" in finding.message


def test_a_passing_namesake_does_not_make_a_failure_flaky(project, measure):
    project({"a.test.js": PASSES + "test('ok', () => { throw Error('no'); });"})
    outcome = measure("npm test", known_failures=[])
    assert ([f.subject for f in outcome.findings], outcome.flaky) == (["ok"], ())


@pytest.mark.parametrize("manager", ["pnpm", "yarn"])
def test_other_package_managers(project, measure, manager):
    if not shutil.which(manager):
        pytest.skip(f"{manager} is not installed")
    project({"a.test.js": MIXED})
    assert [f.subject for f in measure(f"{manager} test").findings] == ["adder > adds"]


def test_a_script_whose_runner_is_missing_is_unavailable(root, measure):
    write(root, {"package.json": '{"scripts": {"test": "no-such-runner"}}'})
    outcome = measure("npm test")
    assert (outcome.status, outcome.missing) == ("unavailable", True)
    assert "no-such-runner" in outcome.reason
