"""ESLint, Biome and oxlint, against their own commands."""

import json
import os
import re
import subprocess
from collections import Counter

import pytest

from loopctl.checks.cold import measure_cold
from loopctl.checks.gaps import unchecked_sources
from loopctl.checks.project_tools import choose_checkers
from loopctl.workspace.tree import in_scope, scan
from tests.support.checkers import NODE
from tests.support.files import git, node_modules, write

pytestmark = pytest.mark.full
RULES = "{rules: {eqeqeq: 'error', 'no-debugger': 'warn'}}"
IGNORES = "{ignores: ['gen', 'dist']}"
FAULTY = "export const f = (a) => {\n  debugger;\n  return a == 1;\n};\n"
PLACE = r"(?P<path>[^\s:]+):(?P<line>\d+):(?P<column>\d+)"


@pytest.fixture
def project(root, scope_of):
    """Lays out a project, and returns loopctl's choice of checkers. The shell's PATH has no Node."""

    def make(tool, files):
        write(root, {".gitignore": "node_modules\ndist\n", **files})
        git(root, "init", "-q")
        if tool and not (root / "node_modules").exists():
            (root / "node_modules").symlink_to(node_modules(tool))
        scope = scope_of(root, shell_path=os.devnull)
        return choose_checkers(scope, scan(scope), spares=())

    return make


def measure(choice, source):
    def contents():
        return {
            os.path.join(at, name): os.stat(f"{at}/{name}").st_mtime_ns
            for at, _, names in os.walk(root)
            for name in names
        }

    root = choice.scope.root
    before, outcomes = contents(), measure_cold(choice.scope, 120)
    assert contents() == before
    return [outcome for outcome in outcomes if outcome.source == source]


def found(outcomes):
    return Counter((f.path, f.line, f.column, f.kind) for outcome in outcomes for f in outcome.findings)


def typed(root, line):
    """What a person sees who types the line."""
    env = {"PATH": f"{NODE.parent}:{os.defpath}"}
    done = subprocess.run(line, shell=True, cwd=root, env=env, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


def eslint_says(root, line):
    said, path = Counter(), ""
    for each in typed(root, line).splitlines():
        if each.startswith(str(root)):
            path = os.path.relpath(each, root)
        elif m := re.match(r"\s+(\d+):(\d+)\s+(error|warning)", each):
            said[path, int(m[1]), int(m[2]), m[3]] += 1
    return said


def test_eslint_counts_as_its_command_does_and_touches_nothing(root, project):
    suppressed = {"old.js": {"eqeqeq": {"count": 1}}, "fixed.js": {"eqeqeq": {"count": 1}}}
    choice = project("eslint", {
        "web/eslint.config.mjs": f"console.log('[loading]'); export default [{IGNORES}, {RULES}];",
        "web/eslint-suppressions.json": json.dumps(suppressed), "web/.eslintcache": "[]", "web/notes.md": "",
        **dict.fromkeys(["web/[id].js", "web/old.js", "web/gen/a.js", "web/dist/a.js", "outside.js"], FAULTY),
        "web/fixed.js": "// eslint-disable-next-line eqeqeq\nlet a;\n", "web/broken.js": "let = = 1;\n",
        "web/App.vue": "<template/>",
    })  # fmt: skip
    [outcome] = measure(choice, "eslint")
    assert choice.scope.commands == ("cd web && ../node_modules/.bin/eslint .",)
    assert found([outcome]) == eslint_says(root, choice.scope.commands[0])
    assert Counter(finding.kind for finding in outcome.findings) == {"error": 2, "warning": 3}
    assert outcome.blind == ("web/broken.js",)
    assert {"web/gen/a.js", "web/notes.md", "web/fixed.js"}.intersection(outcome.checked) == {"web/fixed.js"}
    paths = in_scope(choice.scope, scan(choice.scope))
    [note] = unchecked_sources(choice.scope, paths, choice.checkers, [], [outcome])
    assert "checker covers 1 Vue file(s). Add vue-tsc" in note

    write(root, {"web/eslint.config.mjs": "export default [{rules: {nonsense: 'error'}}];"})
    [fault] = measure(choice, "eslint")
    assert re.search(r"eslint failed.*nonsense.*Run it in", fault.reason)


def test_eslint_9_reads_legacy_settings_that_cascade(root, project):
    choice = project("eslint", {
        "package.json": '{"scripts": {"lint": "eslint . --ext .js,.mjs"}}', ".eslintignore": "sub/skip.js\n",
        ".eslintrc.yml": "parserOptions: {ecmaVersion: 2022, sourceType: module}\nrules: {eqeqeq: error}",
        "sub/.eslintrc.json": '{"rules": {"no-debugger": "warn"}}',
        **dict.fromkeys(["a.mjs", "b.cjs", "c.ts", "sub/a.js", "sub/skip.js"], FAULTY),
    })  # fmt: skip
    [line] = choice.scope.commands
    said = found(measure(choice, "eslint"))
    assert (said, said.total()) == (eslint_says(root, line), 3)


def test_biome_counts_as_its_command_does_with_nested_settings(root, project):
    rules, files = {"suspicious": {"noDebugger": "warn"}}, {"includes": ["**", "!gen", "!node_modules"]}
    choice = project("biome", {
        "biome.json": json.dumps({"files": files, "linter": {"rules": rules}}),
        "strict/biome.jsonc": '{"root": false} // the defaults',
        "off/biome.json": '{"root": false, "linter": {"enabled": false}}',
        **dict.fromkeys([*(f"f{n}.ts" for n in range(12)), "gen/a.js", "strict/a.js", "off/a.js"], FAULTY),
        "a.css": "a { colr: red; }\n", "broken.js": "let a = ;\n", "fine.ts": "export const a = 1;\n",
        "logo.svg": '<svg xmlns="http://www.w3.org/2000/svg"><path d="M0 0"/></svg>\n',
    })  # fmt: skip
    [outcome], [line] = measure(choice, "biome"), choice.scope.commands
    said = typed(root, f"{line} --colors=off --max-diagnostics=none")
    places = Counter(
        (path, int(row), int(column)) for path, row, column in re.findall(f"(?m)^{PLACE} ", said)
    )
    assert Counter(place[:3] for place in found([outcome]).elements()) == places
    totals = {kind: int(amount) for amount, kind in re.findall(r"Found (\d+) (\w+?)s?\.", said)}
    assert Counter(finding.kind for finding in outcome.findings) == totals
    assert min(totals.values()) >= 12
    assert outcome.blind == ("broken.js",)
    assert {"fine.ts", "gen/a.js", "off/a.js"}.intersection(outcome.checked) == {"fine.ts"}

    write(root, {"biome.json": '{"linter": {"nonsense": 1}}'})
    assert re.search(r"biome failed.*nonsense", measure(choice, "biome")[0].reason)


def test_oxlint_counts_as_its_command_does(root, project):
    choice = project("oxlint", {
        ".oxlintrc.json": '{"rules": {"eqeqeq": "error"}, "ignorePatterns": ["gen"]}',
        "sub/.oxlintrc.json": '{"rules": {"no-debugger": "error"}}', "broken.js": "let = = 1;\n",
        **dict.fromkeys(["a.ts", "sub/a.js", "gen/a.js", "dist/a.js"], FAULTY),
    })  # fmt: skip
    [outcome], [line] = measure(choice, "oxlint"), choice.scope.commands
    said = re.findall(rf"(?m)^{PLACE}: .*\[(Error|Warning)", typed(root, f"{line} --format=unix"))
    assert found([outcome]) == Counter(
        (path, int(row), int(at), kind.lower()) for path, row, at, kind in said
    )
    assert (len(said), outcome.blind) == (4, ("broken.js",))
    assert choice.checkers[0].run(["gen/a.js"], 60).findings == ()

    write(root, {".oxlintrc.json": '{"rules": {"nonsense": "error"}}'})
    assert re.search(r"oxlint failed.*nonsense", measure(choice, "oxlint")[0].reason)


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({"biome.json": '{"linter": {"enabled": false}}'}, {}),
        ({"biome.json": '{"extends": ["./base.json"]}', "base.json": '{"linter": {"enabled": false}}'}, {}),
        ({"biome.json": "{}", "package.json": '{"scripts": {"tidy": "biome format --write"}}'}, {}),
        (
            {"biome.json": '{"linter": {"enabled": false}}', "web/biome.json": '{"root": false}'},
            {"biome": ["web"]},
        ),
        ({"package.json": '{"devDependencies": {"eslint": "9"}}'}, {}),
        ({"package.json": '{"eslintConfig": {}}'}, {"eslint": [""]}),
        ({"eslint.config.js": "", "web/.eslintrc.json": "{}"}, {"eslint": [""]}),
        ({"package.json": '{"scripts": {"lint": "oxlint ."}}'}, {"oxlint": [""]}),
    ],
)
@pytest.mark.quick
def test_a_linter_is_chosen_only_where_the_project_lints_with_it(project, files, chosen):
    set_up = project(None, {"a.js": "", "web/a.js": "", **files}).scope.set_up
    assert {name: list(folders) for name, folders in set_up.items()} == chosen


def test_a_package_whose_plugins_are_not_installed_is_named_with_its_installer(project):
    manifest = '{"devDependencies": {"eslint": "9", "eslint-plugin-vue": "10"}}'
    files = {"pnpm-lock.yaml": "", "web/package.json": manifest, "web/eslint.config.js": ""}
    [fault] = project("eslint", files).missing
    cause = "eslint-plugin-vue, which eslint needs, is not installed for web."
    assert fault.reason == f"{cause} Run `pnpm install` there, or give --exclude web/."
