"""node:test, Mocha and Bun, and the runners behind Turborepo and Nx."""

import json
import os

import pytest

from loopctl.shortcuts.tests.find import find_test_shortcuts
from tests.support.comparing import compared
from tests.support.files import node_modules, write

pytestmark = [pytest.mark.full, pytest.mark.usefixtures("node")]

SCRIPTS = {"node": "node --test", "mocha": "mocha --bail", "bun": "bun test --bail"}
IMPORTS = {
    "node": "const { describe, it, before } = require('node:test');",
    "mocha": "",
    "bun": "const { describe, it, beforeAll: before } = require('bun:test');",
}
MIXED = """
const assert = require('assert');
describe('adder', () => {
  it('adds', () => { assert.equal(1 + 1, 3); });
  it('keeps zero', () => { assert.equal(0 + 0, 0); });
  it.skip('skipped', () => {});
});
describe('store', () => {
  before(() => { throw Error('down'); });
  it('saves', () => { assert.ok(save()); });
  it('loads', () => { assert.ok(load()); });
});
it('starts a runner', () => {
  const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
  assert.equal(require('child_process').spawnSync('node', ['--test', 'inner.js'], { env }).status, 1);
});
function save() { return 1; }
function load() { return 1; }
"""
FAILS = "require('node:test')('bad', () => { throw Error('no'); });"
FILE = "test/b.test.js"


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    for name in ("DO_NOT_TRACK", "TURBO_TELEMETRY_DISABLED", "TURBO_NO_UPDATE_NOTIFIER", "NX_NO_CLOUD"):
        monkeypatch.setenv(name, "true" if name.startswith("NX") else "1")
    monkeypatch.setenv("NX_DAEMON", "false")
    monkeypatch.setenv("NX_ISOLATE_PLUGINS", "false")
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.mark.parametrize("runner", SCRIPTS)
def test_each_test_has_a_result_under_the_name_that_its_source_gives(root, measure, runner):
    start = {
        "package.json": json.dumps({"scripts": {"test": SCRIPTS[runner]}}),
        "test/a.test.js": "\nrequire('./nowhere');",
        FILE: IMPORTS[runner] + MIXED,
        "inner.js": FAILS,
    }
    write(root, start)
    if runner != "node":
        (root / "node_modules").symlink_to(node_modules(runner))
    names = sorted(os.listdir(root))
    before = measure("npm test")
    broken, adds, store = before.findings
    assert (broken.rule, broken.path) == ("collection-error", "test/a.test.js")
    assert "nowhere" in broken.message.split("\n")[0]
    assert (adds.path, adds.line, adds.subject) == (FILE, 4, "adder > adds")
    assert store.message.startswith("store: Error: down")
    assert "loopctl-tests" not in broken.message + adds.message
    assert before.tests_run == {FILE: ("adder > adds", "adder > keeps zero", "starts a runner", "store")}
    assert before.tests_skipped == {FILE: ("adder > skipped",)}
    assert sorted(os.listdir(root)) == names

    def shortcuts(earlier, source):
        changes = {"test/a.test.js": "", FILE: source}
        write(root, changes)
        now = measure("npm test")
        found = find_test_shortcuts(compared(earlier[0], changes), earlier[1], now)
        return {f.subject for f in found if f.rule == "tests"}, (start | changes, now)

    mended = start[FILE].replace("throw Error('down');", "").replace("1 + 1", "1 + 2")
    found, green = shortcuts((start, before), mended.replace("keeps zero", "keeps a zero"))
    assert (found, green[1].findings) == (set(), ())
    dodged = start[FILE].replace("it('adds'", "it.skip('adds'").replace("  it('loads'", "// it('loads'")
    found, red = shortcuts((start, before), dodged)
    assert found == {"adder > adds", "store > loads"}
    # The tests behind a hook that newly fails were not removed.
    found = find_test_shortcuts(compared(green[0], {FILE: start[FILE]}), green[1], before)
    assert [f.subject for f in found if f.rule == "tests"] == []
    assert [f.subject for f in red[1].findings] == ["store"]


def test_nodes_subtests_scripts_and_early_ends(root, measure):
    assert [f.rule for f in measure("node --test").findings] == ["no-tests"]
    subtests = "require('node:test')('a', async (t) => { await t.test('b', () => { throw 1; }); });"
    write(root, {"a.test.js": subtests, "test/plain.js": "require('assert')(1);", "test/helper.js": ""})
    outcome = measure("node --test --test-reporter=tap --experimental-test-coverage >printed")
    assert "plain.js" in (printed := (root / "printed").read_text())
    assert "preload.cjs" not in printed
    assert [f.subject for f in outcome.findings] == ["a > b"]
    assert outcome.tests_run == {"a.test.js": ("a", "a > b"), "test/plain.js": ("(file)",)}
    write(root, {"a.test.js": subtests.replace("throw 1", "process.exit(0)")})
    assert measure("node a.test.js").findings


@pytest.mark.parametrize(
    ("launcher", "command"),
    [("turbo", "turbo run test --concurrency 1"), ("nx", "nx run-many -t test --parallel 1 --nx-bail")],
)
def test_every_package_runs_whatever_is_cached_or_fails_first(root, measure, launcher, command):
    workspace = {"name": "all", "packageManager": "npm@10.0.0", "workspaces": ["packages/*"]}
    write(
        root,
        {
            "package.json": json.dumps(workspace),
            "package-lock.json": '{"lockfileVersion": 3, "packages": {}}',
            ".gitignore": "node_modules\n.turbo\n.nx\n",
            "turbo.json": '{"tasks": {"test": {}}}',
            "nx.json": '{"targetDefaults": {"test": {"cache": true}}, "analytics": false}',
        },
    )
    for name in "abc":
        package = json.dumps({"name": name, "scripts": {"test": "node --test"}})
        test = FAILS.replace("throw Error('no');", "") if name == "a" else FAILS
        write(root / "packages" / name, {"package.json": package, "x.test.js": test})
    (root / "node_modules").symlink_to(node_modules(launcher))
    # Only the second run could be answered from the cache.
    outcomes = [measure(f"node_modules/.bin/{command}") for _ in range(2)]
    assert [f.path for f in outcomes[1].findings] == ["packages/b/x.test.js", "packages/c/x.test.js"]
    assert outcomes[1].tests_run == {f"packages/{name}/x.test.js": ("bad",) for name in "abc"}
    assert outcomes[0].tests_run == outcomes[1].tests_run
