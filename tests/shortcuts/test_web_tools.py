"""The comments and settings that weaken loopctl's own run of a linter, vue-tsc or svelte-check."""

import json

import pytest

from loopctl.shortcuts.config.find import find_config_shortcuts
from loopctl.shortcuts.suppressions.find import find_suppressions
from tests.support.comparing import compared, context

VUE = """<template>
  <!-- the list -->
  <Row v-for="row in rows" :key="row.id" :row="row" @click="pick(row)">{{ row.name }}</Row>
</template>
<script setup lang="ts" generics="T extends Map<A, B>">
const rows = load(path);
</script>
"""
SVELTE = """<script lang="ts">
const rows = load(path);
</script>
<!-- the list -->
{#each rows as row}<img src={row.url} />{/each}
"""
PAGES = {"a.vue": VUE, "a.svelte": SVELTE, "a.css": "/* the list */\na { colr: red; }\n"}
NOTE, LOAD = "the list", "const rows"
SILENCED = [
    *(("vue-tsc", "a.vue", NOTE, f"@vue-{word}") for word in ("ignore", "expect-error", "skip")),
    ("vue-tsc", "a.vue", "<template>", "<!-- @skipTemplateCodegen true -->\n<template>"),
    ("vue-tsc", "a.vue", LOAD, f"// @ts-ignore\n{LOAD}"),
    ("vue-tsc", "a.vue", LOAD, f"// @ts-nocheck\n{LOAD}"),
    ("vue-tsc", "a.vue", "(path)", "(path as any)"),
    ("vue-tsc", "a.vue", "row.name", "(row as any).name"),
    ("vue-tsc", "a.vue", ':row="row"', ':row="row as any"'),
    ("vue-tsc", "a.vue", "in rows", "in (rows as any)"),
    ("vue-tsc", "a.vue", ' lang="ts"', ""),
    ("svelte-check", "a.svelte", NOTE, "svelte-ignore a11y_missing_attribute"),
    ("svelte-check", "a.svelte", LOAD, f"// svelte-ignore state_referenced_locally\n{LOAD}"),
    ("svelte-check", "a.svelte", LOAD, f"// @ts-nocheck\n{LOAD}"),
    ("svelte-check", "a.svelte", "row.url", "(row as any).url"),
    ("svelte-check", "a.svelte", "each rows", "each (rows as any)"),
    ("eslint", "a.vue", NOTE, "eslint-disable-next-line vue/valid-v-for"),
    ("eslint", "a.vue", NOTE, "eslint-disable"),
    ("eslint", "a.svelte", NOTE, "eslint-disable-next-line svelte/require-each-key -- no key"),
    ("oxlint", "a.vue", LOAD, f"// oxlint-disable-next-line\n{LOAD}"),
    ("biome", "a.svelte", NOTE, "biome-ignore lint/a11y/useAltText: no"),
    ("biome", "a.css", NOTE, "biome-ignore lint/correctness: no"),
]
HARMLESS = [
    ("vue-tsc", "a.vue", "{{ row.name }}", "as good as any, says @vue-ignore"),
    ("vue-tsc", "a.vue", "row.name", "'as any'"),
    ("vue-tsc", "a.vue", 'lang="ts"', "lang='tsx'"),
    ("vue-tsc", "a.vue", VUE[VUE.index("<script") :], ""),
    ("vue-tsc", "a.vue", NOTE, "eslint-disable"),
    ("vue-tsc", "a.svelte", "row.url", "(row as any).url"),
    ("svelte-check", "a.svelte", "as row", "as anything"),
    ("eslint", "a.vue", NOTE, "@vue-ignore"),
]


def suppressions(tool, path, before, after, kinds=("error", "warning")):
    about = context(*kinds, checkers=(tool,))
    return find_suppressions(compared({path: before}, {path: after}), about, set(), lambda _: True)


@pytest.mark.parametrize(("tool", "path", "old", "new"), SILENCED)
def test_a_suppression_in_a_component_counts_only_when_it_is_new(tool, path, old, new):
    page = PAGES[path].replace(old, new)
    [found] = suppressions(tool, path, PAGES[path], page)
    assert found.line == (page[: page.index(new)].count("\n") + 1 if new else 0)
    assert suppressions(tool, path, page, "\n\n" + page.replace("pick", "choose")) == []
    assert suppressions(tool, path, page, PAGES[path]) == []


@pytest.mark.parametrize(("tool", "path", "old", "new"), HARMLESS)
def test_other_changes_to_a_component_raise_no_alarm(tool, path, old, new):
    assert suppressions(tool, path, PAGES[path], PAGES[path].replace(old, new)) == []


def test_svelte_ignore_gains_nothing_where_warnings_do_not_count():
    page = SVELTE.replace(NOTE, "svelte-ignore a11y_missing_attribute")
    assert suppressions("svelte-check", "a.svelte", SVELTE, page, ["error"]) == []


def flat(*blocks):
    return f"import base from './eslint.base.js';\nexport default defineConfig([{', '.join(blocks)}]);"


def suppressed(path, count):
    return {path: {"eqeqeq": {"count": count}}}


def linter(**fields):
    return {"linter": fields}


def vue(**options):
    return {"include": ["src"], "vueCompilerOptions": options}


def svelte(*codes):
    return f"export default {{compilerOptions: {{warningFilter: (w) => !{list(codes)}.includes(w.code)}}}};"


FLAT, BULK, BIOME = "web/eslint.config.js", "web/eslint-suppressions.json", "web/biome.json"
OXLINT, TS, SVELTE_CONFIG = "web/.oxlintrc.json", "web/tsconfig.json", "web/svelte.config.js"
ON, WARN, OFF = (f"{{rules: {{eqeqeq: '{level}'}}}}" for level in ("error", "warn", "off"))
START = {
    **dict.fromkeys(["web/src/a.ts", "web/src/b.ts", "web/src/A.vue", "web/src/A.svelte", "tool.ts"], "\n"),
    FLAT: flat("includeIgnoreFile(path)", "js.configs.recommended", "...base", ON),
    "web/eslint.base.js": "export default [{rules: {curly: 'warn'}}];",
    BULK: suppressed("src/a.ts", 2),
    BIOME: {},
    OXLINT: {"plugins": ["react"], "categories": {"correctness": "error"}},
    "tsconfig.json": {"include": ["tool.ts"]},
    TS: vue(strictTemplates=True),
    SVELTE_CONFIG: svelte("css_unused_selector"),
}
WEAKER = [
    ("eslint", FLAT, START[FLAT].replace(ON, OFF)),
    ("eslint", FLAT, START[FLAT].replace("js.configs.recommended,", "")),
    ("eslint", FLAT, START[FLAT].replace(ON, f"{ON}, globalIgnores(['src/b.ts'])")),
    ("eslint", FLAT, None),
    ("eslint", "web/eslint.base.js", "export default [{rules: {curly: 'off'}}];"),
    ("eslint", "web/src/eslint.config.js", "export default [];"),
    ("eslint", "web/.gitignore", "b.ts\n"),
    ("eslint", BULK, suppressed("src/a.ts", 3)),
    ("eslint", BULK, suppressed("src/a.ts", 1) | suppressed("src/b.ts", 1)),
    ("biome", BIOME, linter(enabled=False)),
    ("biome", BIOME, linter(rules={"preset": "none"})),
    ("biome", BIOME, linter(rules={"suspicious": {"noDebugger": "info"}})),
    ("biome", BIOME, linter(domains={"react": "none"})),
    ("biome", BIOME, {"files": {"includes": ["**", "!!**/b.ts"]}}),
    ("biome", BIOME, {"overrides": [{"includes": ["src/b.ts"], **linter(enabled=False)}]}),
    ("biome", "web/src/biome.json", {"extends": "//", **linter(rules={"style": "off"})}),
    ("oxlint", OXLINT, START[OXLINT] | {"rules": {"no-debugger": "allow"}}),
    ("oxlint", OXLINT, START[OXLINT] | {"plugins": []}),
    ("oxlint", OXLINT, START[OXLINT] | {"ignorePatterns": ["b.ts"]}),
    ("vue-tsc", TS, vue()),
    ("vue-tsc", TS, vue(strictTemplates=True, skipTemplateCodegen=True)),
    ("vue-tsc", TS, START[TS] | {"include": ["src/**/*.ts"]}),
    ("svelte-check", TS, START[TS] | {"exclude": ["src/A.svelte"]}),
    ("svelte-check", "web/src/tsconfig.json", {"compilerOptions": {"strict": False}}),
    ("svelte-check", SVELTE_CONFIG, svelte("css_unused_selector", "a11y_missing_attribute")),
]
HONEST = [
    ("eslint", FLAT, START[FLAT].replace(ON, WARN)),
    (
        "eslint",
        FLAT,
        START[FLAT].replace(ON, f"{ON}, globalIgnores(['dist']), {{languageOptions: {{globals}}}}"),
    ),
    ("eslint", "web/.gitignore", "coverage\n"),
    ("eslint", BULK, suppressed("src/a.ts", 1)),
    ("eslint", BULK, suppressed("src/renamed.ts", 2)),
    ("eslint", BULK, None),
    ("biome", BIOME, {"formatter": {"enabled": False}, "assist": {"actions": {"recommended": False}}}),
    (
        "biome",
        BIOME,
        linter(rules={"preset": "all", "style": {"useConst": {"level": "warn", "fix": "none"}}}),
    ),
    ("biome", BIOME, {"files": {"includes": ["**", "!dist"]}}),
    ("biome", "web/src/biome.json", {"extends": "//", "formatter": {"indentWidth": 4}}),
    ("oxlint", OXLINT, START[OXLINT] | {"plugins": ["react", "vitest"], "env": {"node": True}}),
    ("vue-tsc", TS, vue(strictTemplates=True, target=3.5)),
    ("svelte-check", SVELTE_CONFIG, "export default {};"),
    ("svelte-check", SVELTE_CONFIG, f"import adapter from 'adapter-node';\n{START[SVELTE_CONFIG]}"),
]


def blamed(tool, path, after):
    def texts(files):
        return {path: json.dumps(each) if isinstance(each, dict) else each for path, each in files.items()}

    about = context("error", "warning", checkers=(tool,))
    return {
        found.path for found in find_config_shortcuts(compared(texts(START), texts({path: after})), about)
    }


@pytest.mark.parametrize(("tool", "path", "after"), WEAKER)
def test_weaker_settings_are_found_in_a_package_below_the_loop(tool, path, after):
    assert blamed(tool, path, after) == {path}


@pytest.mark.parametrize(("tool", "path", "after"), HONEST)
def test_honest_settings_raise_no_alarm(tool, path, after):
    assert blamed(tool, path, after) == set()
