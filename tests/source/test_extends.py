import json

from loopctl.source import tsconfig
from loopctl.source.extends import chain_of
from loopctl.source.imports.script_modules import ScriptModules
from loopctl.tools.typescript.tsc import read_build


def test_bases_come_first_and_a_cycle_ends():
    files = {"a": {"extends": ["b", "missing", "c"]}, "b": {"extends": ["a"]}, "c": {"extends": ["b"]}}
    assert [path for path, _ in chain_of("a", files.get, lambda _, values: values["extends"])] == list("bca")


def test_a_base_is_found_however_it_is_spelt():
    files = ["base.json", "app/more/tsconfig.json", "packages/shared/tsconfig.json"]
    values = {"extends": ["../base", "./more", "./missing", 7, "shared"]}
    found = tsconfig.bases("app/tsconfig.json", values, lambda n: [f"packages/{n}"], files.__contains__)
    assert found == files


def test_the_compiler_finds_a_base_in_node_modules_above(tmp_path):
    config, base = tmp_path / "app/tsconfig.json", tmp_path / "node_modules/@x/base/tsconfig.json"
    for file, values in ((config, {"extends": "@x/base"}), (base, {})):
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(values))
    assert [file for file, _ in read_build(config).settings] == [config, base.resolve()]


def test_the_review_takes_aliases_from_a_workspace_base_and_from_references():
    files = {
        "app/tsconfig.json": {"extends": "shared", "references": [{"path": "./tsconfig.app.json"}]},
        "app/tsconfig.app.json": {"compilerOptions": {"paths": {"near": ["./near.ts"]}}},
        "shared/package.json": {"name": "shared"},
        "shared/tsconfig.json": {"compilerOptions": {"paths": {"far": ["./far.ts"]}}},
    }
    modules = ScriptModules({*files, "app/near.ts", "shared/far.ts"}, lambda p: json.dumps(files.get(p)))
    found = [modules.locate("app/main.ts", name, "") for name in ("near", "far")]
    assert found == [("app/near.ts", ""), ("shared/far.ts", "")]
