import json
import random

import pytest

from loopctl.checks.cold import measure_cold
from tests.support.checkers import install_typescript, places, tsc_says, tsconfig
from tests.support.files import write

pytestmark = pytest.mark.full

BAD = 'export const count: number = "one";\n'
USES_SIZE = 'import {{ size }} from "{}";\nexport const n: number = size;\n'


@pytest.fixture(params=[5, 6, 7])
def scope(request, root, scope_of):
    install_typescript(root, request.param)
    write(root, {"tsconfig.json": tsconfig()})
    return scope_of(root, checkers=("typescript",))


def found(checks):
    return places(checks.measure(), "typescript")


def files_in(root):
    return sorted(str(path) for path in root.rglob("*") if "node_modules" not in path.parts)


def test_sources_as_people_save_them(root, scope, warm_checks, cold_runs):
    write(root, {
        "tsconfig.json": "\ufeff// ours\r\n" + tsconfig({"noUnusedLocals": True}, exclude=["skipped.ts"]),
        "crlf.ts": ("\n\n" + BAD).replace("\n", "\r\n"),
        "bom.ts": "\ufeff" + BAD,
        "latin.ts": b"// caf\xe9\n" + BAD.encode(),
        "wide.ts": BAD.encode("utf-16"),
        "my f\u00f6lder/na\u00efve (1).ts": BAD,
        "unused.ts": "const unused = 1;\nexport {};\n",
        "skipped.ts": BAD,
    })  # fmt: skip

    [warm], [cold] = warm_checks(scope).measure(), measure_cold(scope, 60)

    assert places([warm], "typescript") == tsc_says(root)
    assert set(warm.findings) == set(cold.findings)
    assert [finding.kind for finding in warm.findings] == ["error"] * 6
    assert not cold_runs


def test_rapid_changes_never_give_a_stale_answer(root, scope, warm_checks, cold_runs):
    rng = random.Random(2)
    write(root, {"app.ts": USES_SIZE.format("./deep/lib")})
    checks = warm_checks(scope)
    rules = {None: ["TS2307"], "export const size = 11;\n": [], "export const size = '';\n": ["TS2322"]}
    for _ in range(12):
        text = rng.choice([text for text in rules if text or (root / "deep/lib.ts").exists()])
        write(root, {"deep/lib.ts": text})
        # As after an edit, where nothing delays the question.
        [checker] = checks.look().affected
        checks.files(checker)
        assert [finding.rule for finding in checks.diagnose(checker, "app.ts").findings] == rules[text]


@pytest.mark.parametrize(
    "fault", [{"broken.ts": "const = (;\n"}, {"tsconfig.json": tsconfig({"types": ["nowhere"]})}]
)
def test_a_fault_that_stops_tsc_marks_every_file_as_blind(fault, root, scope, warm_checks):
    write(root, {"src/bad.ts": BAD})
    checks = warm_checks(scope.but(paths=("src",)))
    assert len(found(checks)) == 1

    write(root, fault)
    [outcome] = checks.measure()

    assert places([outcome], "typescript") == tsc_says(root)
    assert "TS2322" not in {finding.rule for finding in outcome.findings}
    assert "src/bad.ts" in outcome.blind


def test_an_unknown_option_hides_nothing(root, scope, warm_checks):
    write(root, {"bad.ts": BAD, "tsconfig.json": tsconfig({"bogus": 1})})
    [outcome] = warm_checks(scope).measure()
    assert places([outcome], "typescript") == tsc_says(root)
    assert not outcome.blind


def test_references_that_depend_on_each_other(root, scope, warm_checks, cold_runs):
    composite = {"composite": True, "noEmit": False, "outDir": "dist"}
    write(root, {
        "tsconfig.json": json.dumps({"files": [], "references": [{"path": "app"}]}),
        "lib/tsconfig.json": tsconfig(composite, include=["src"]),
        "app/tsconfig.json": tsconfig(composite, include=["src"], references=[{"path": "../lib"}]),
        "lib/src/index.ts": BAD + "export const size = 1;\n",
        "app/src/main.ts": USES_SIZE.format("../../lib/src/index"),
    })  # fmt: skip
    checks = warm_checks(scope)
    assert found(checks) == {("lib/src/index.ts", 1, "TS2322"): 1}

    write(root, {"lib/src/index.ts": "export const size = '';\n"})
    before = files_in(root)
    expected = {("app/src/main.ts", 2, "TS2322"): 1}

    assert found(checks) == expected
    assert places(measure_cold(scope, 60), "typescript") == expected
    assert files_in(root) == before
    assert tsc_says(root, "--build") == expected

    # The declarations that the build left are now out of date.
    write(root, {"lib/src/index.ts": "export const size = 2;\n"})
    assert not found(checks)
    assert not cold_runs


def test_references_with_names_of_their_own(root, scope, warm_checks, cold_runs):
    references = [{"path": "./tsconfig.app.json"}, {"path": "./tsconfig.node.json"}]
    implicit_any = "export function f(x) {}\n"
    write(root, {
        "tsconfig.json": json.dumps({"files": [], "references": references}),
        "tsconfig.app.json": tsconfig({"incremental": True}, include=["src"]),
        "tsconfig.node.json": tsconfig({"strict": False}, include=["vite.config.ts"]),
        "src/main.ts": implicit_any,
        "vite.config.ts": implicit_any + BAD,
    })  # fmt: skip
    before = files_in(root)
    expected = {("src/main.ts", 1, "TS7006"): 1, ("vite.config.ts", 2, "TS2322"): 1}

    checks = warm_checks(scope)
    assert found(checks) == expected
    assert places(measure_cold(scope, 60), "typescript") == expected
    assert files_in(root) == before

    write(root, {"src/main.ts": BAD, "vite.config.ts": implicit_any})
    assert found(checks) == {("src/main.ts", 1, "TS2322"): 1}
    write(root, {"src/main.ts": None, "src/next.ts": BAD})
    assert found(checks) == {("src/next.ts", 1, "TS2322"): 1}
    assert not cold_runs


def test_a_tsconfig_that_came_later_does_not_change_what_the_outer_one_says(root, scope, warm_checks):
    write(root, {"sub/tsconfig.json": tsconfig({"strict": False}), "sub/a.ts": "export function f(x) {}\n"})
    assert found(warm_checks(scope.but(packages={}))) == tsc_says(root) == {("sub/a.ts", 1, "TS7006"): 1}


def test_installed_packages_and_extended_settings_are_watched(root, scope, warm_checks, cold_runs):
    write(root, {"app.ts": USES_SIZE.format("vendor") + "export function f(x) {}\n"})
    write(root, {"tsconfig.json": '{"extends": "./base"}', "base.json": tsconfig({"strict": False})})
    checks = warm_checks(scope)
    steps = [
        ({}, ["TS2307"]),
        ({"node_modules/vendor/index.d.ts": "export const size: number;\n"}, []),
        ({"node_modules/vendor/index.d.ts": "export const size: string;\n"}, ["TS2322"]),
        ({"base.json": tsconfig()}, ["TS2322", "TS7006"]),
    ]
    for files, rules in steps:
        write(root, files)
        assert sorted(rule for _, _, rule in found(checks)) == rules
    assert not cold_runs


def test_projects_in_subfolders_are_found(root, scope):
    write(root, {"tsconfig.json": None, "web/tsconfig.json": tsconfig(), "web/src/a.ts": BAD})
    write(root, {"api/tsconfig.json": tsconfig(), "api/b.ts": BAD})
    assert {path for path, _, _ in places(measure_cold(scope, 60), "typescript")} == {
        "web/src/a.ts",
        "api/b.ts",
    }


def test_a_missing_compiler_names_the_remedy(root, scope_of):
    write(root, {"a.ts": BAD, "tsconfig.json": tsconfig()})
    [outcome] = measure_cold(scope_of(root, checkers=("typescript",)), 60)
    assert outcome.missing
    assert "npm install" in outcome.reason


def test_a_compiler_that_crashes_is_never_clean(root, scope_of, warm_checks):
    crash = "throw new Error('damaged install');"
    write(root, {"a.ts": "export {};\n", "tsconfig.json": tsconfig()})
    write(
        root / "node_modules/typescript",
        {"package.json": "{}", "lib/tsc.js": crash, "lib/tsserver.js": crash},
    )
    [outcome] = warm_checks(scope_of(root, checkers=("typescript",))).measure()
    assert outcome.status == "unavailable"
    assert "damaged install" in outcome.reason


def test_declaration_errors_wait_for_the_type_errors_as_with_tsc(root, scope, warm_checks):
    unnameable = "export const C = class { private x = 1 };\n"
    write(root, {"tsconfig.json": tsconfig({"declaration": True}), "a.ts": BAD, "b.ts": unnameable})
    checks = warm_checks(scope)
    assert found(checks) == tsc_says(root)
    write(root, {"a.ts": "export {};\n"})
    assert found(checks) == tsc_says(root) == {("b.ts", 1, "TS4094"): 1}
