"""On real code, the warm servers give what `pyright` and `tsc` give, through a series of changes."""

import json
import shutil

import pytest

from loopctl.checks.cold import measure_cold
from loopctl.model.findings import signature
from tests.support.checkers import install_typescript, places, pyright_says, tsc_says, tsconfig
from tests.support.files import installed, node_modules, write

pytestmark = pytest.mark.full


def replaced(root, name, old, new):
    text = (root / name).read_text()
    assert old in text
    return {name: text.replace(old, new)}


def identities(outcomes):
    return sorted((f.path, f.line, f.column, signature(f)) for outcome in outcomes for f in outcome.findings)


def follow(root, checks, source, command_says, steps):
    """Each step must change the findings, or it would show nothing."""
    before = None
    for step in [dict, *steps]:
        write(root, step())
        expected = command_says(root)
        outcomes = checks.measure()
        assert places(outcomes, source) == expected
        assert expected
        assert expected != before
        before = expected
    return outcomes


def test_rich(root, scope_of, warm_checks, cold_runs):
    shutil.copytree(installed("rich/rich"), root / "rich")
    scope = scope_of(root, checkers=("pyright",))
    settings = {"reportUnusedVariable": "warning", "reportPrivateUsage": "error", "exclude": ["rich/_win*"]}
    steps = [
        lambda: replaced(root, "rich/cells.py", "def cell_len(text: str", "def cell_len(text: bytes"),
        lambda: {"rich/extra.py": "from .bar import Bar\nfrom .later import x\n\nbar: int = Bar(1, 2)\n"},
        lambda: {"rich/later.py": "x = 1\n", "rich/errors.py": None},
        lambda: {"pyrightconfig.json": json.dumps(settings)},
    ]

    outcomes = follow(root, warm_checks(scope), "pyright", pyright_says, steps)

    assert not cold_runs
    assert identities(outcomes) == identities(measure_cold(scope, 300))


@pytest.mark.parametrize("major", [5, 7])
def test_rxjs(major, root, scope_of, warm_checks, cold_runs):
    shutil.copytree(node_modules("rxjs") / "rxjs/src", root / "src")
    install_typescript(root, major)
    options = {"lib": ["esnext", "dom"], "noUncheckedIndexedAccess": True}
    write(root, {"tsconfig.json": tsconfig(options, include=["src"])})
    scope = scope_of(root, checkers=("typescript",))
    stricter = options | {"noUnusedParameters": True, "noImplicitOverride": True}
    steps = [
        lambda: replaced(
            root, "src/internal/util/isFunction.ts", "(value: any)", "(value: any, extra: number)"
        ),
        lambda: {"src/extra.ts": "import { x } from './later';\nexport const n: string = x;\n"},
        lambda: {"src/later.ts": "export const x = 1;\n", "src/internal/util/noop.ts": None},
        lambda: {"tsconfig.json": tsconfig(stricter, include=["src"], exclude=["src/testing"])},
    ]

    outcomes = follow(root, warm_checks(scope), "typescript", tsc_says, steps)

    assert not cold_runs
    assert identities(outcomes) == identities(measure_cold(scope, 300))
