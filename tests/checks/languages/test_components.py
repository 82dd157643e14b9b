"""vue-tsc and svelte-check, against their own commands."""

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
from tests.support.checkers import NODE, STRICT, install_typescript
from tests.support.files import git, node_modules, write

pytestmark = pytest.mark.full
MAIN = 'import App from "./App.{}";\nexport const app = App;\nexport const name: string = 1;\n'
VUE = """<script setup lang="ts">
const n: number = 1;
</script>
<template>
  <p>{{ n.size }}</p>
</template>
"""
SVELTE = '<script lang="ts">\n  const n: number = 1;\n</script>\n\n<img src={n.size} />\n'


def settings(*include, **options):
    options = STRICT | {"skipLibCheck": True, "types": [], "lib": ["es2020"]} | options
    return json.dumps({"compilerOptions": options, "include": include})


def lay_out(root, tool, files):
    references = [{"path": f"./{name}"} for name in files if name.startswith("tsconfig.")]
    write(root, {
        ".gitignore": "node_modules\n", "package.json": json.dumps({"devDependencies": {tool: "*"}}),
        "tsconfig.json": json.dumps({"files": [], "references": references}), **files,
    })  # fmt: skip
    git(root, "init", "-q")


def choose(scope):
    return choose_checkers(scope, scan(scope), spares=())


def measure(choice):
    """The one checker's outcome, after a run that left no file behind and no source unchecked."""
    before = git(choice.scope.root, "status", "--short", "--ignored", "-uall")
    [outcome] = (each for each in measure_cold(choice.scope, 120) if each.source != "ast-grep")
    assert git(choice.scope.root, "status", "--short", "--ignored", "-uall") == before
    paths = in_scope(choice.scope, scan(choice.scope))
    assert unchecked_sources(choice.scope, paths, choice.checkers, choice.missing, [outcome]) == []
    return outcome


def typed(root, line):
    env = os.environ | {"PATH": f"{NODE.parent}:{os.defpath}"}
    return subprocess.run(
        line, shell=True, cwd=root, env=env, capture_output=True, text=True, check=False
    ).stdout


def test_vue_tsc_counts_as_its_command_does_and_edits_get_feedback(root, scope_of, warm_checks):
    files = {"tsconfig.app.json": settings("src"), "src/App.vue": VUE, "src/main.ts": MAIN.format("vue")}
    lay_out(root, "vue-tsc", files)
    (root / "node_modules").symlink_to(node_modules("vue"))
    choice = choose(scope_of(root))
    outcome, [line] = measure(choice), choice.scope.commands
    said = re.findall(r"(?m)^(.+)\((\d+),(\d+)\): error (TS\d+)", typed(root, line))
    assert sorted((f.path, str(f.line), str(f.column), f.rule) for f in outcome.findings) == sorted(said)
    assert (outcome.source, len(said), outcome.checked) == ("vue-tsc", 2, ("src/App.vue", "src/main.ts"))

    checks = warm_checks(choice.scope)
    [checker] = checks.look().checkers
    assert (
        tuple(f for path in checks.files(checker) for f in checks.diagnose(checker, path).findings)
        == outcome.findings
    )
    write(root, {"src/App.vue": VUE.replace("n.size", "n").replace("= 1", "= '1'")})
    checks.look()
    assert [(f.line, f.rule) for f in checks.diagnose(checker, "src/App.vue").findings] == [(2, "TS2322")]


def test_tsc_stands_in_and_does_not_complain_of_importing_a_component(root, scope_of):
    lay_out(root, "vue-tsc", {"tsconfig.json": settings("."), "App.vue": VUE, "main.ts": MAIN.format("vue")})
    install_typescript(root, 5)
    choice = choose(scope_of(root))
    assert [fault.reason for fault in choice.missing] == ["vue-tsc is not installed. Run `npm install`."]
    assert [(f.source, f.line) for f in measure(choice).findings] == [("typescript", 3)]


def test_svelte_check_counts_as_its_command_does_and_tsc_has_the_project_for_node(root, scope_of):
    lay_out(root, "svelte-check", {
        "tsconfig.app.json": settings("src"), "tsconfig.node.json": settings("build.ts", module="nodenext"),
        "src/App.svelte": SVELTE, "src/Broken.svelte": "<div></p>\n", "src/main.ts": MAIN.format("svelte"),
        "build.ts": "export const port: number = '80';\n",
    })  # fmt: skip
    (root / "node_modules").symlink_to(node_modules("svelte"))
    choice = choose(scope_of(root))
    outcome, [line] = measure(choice), choice.scope.commands
    said = re.findall(
        r'(?m)^\d+ (ERROR|WARNING) "(.+?)" (\d+):(\d+)', typed(root, f"{line} --output machine")
    )
    found = Counter((f.kind.upper(), f.path, str(f.line), str(f.column)) for f in outcome.findings)
    assert found == Counter([*said, ("ERROR", "build.ts", "1", "14")])
    assert {f.rule for f in outcome.findings} >= {"TS2339", "TS2322", "a11y_missing_attribute"}
    assert outcome.blind == ("src/Broken.svelte",)

    write(root, {"tsconfig.app.json": '{"extends": "./gone.json", "include": ["src"]}'})
    assert re.search(r"stops at a fault in tsconfig.app.json.*gone.json", measure(choice).reason)
