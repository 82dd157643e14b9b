"""Every tool whose settings are understood, by the name of the program that reads them."""

from dataclasses import replace

from loopctl.shortcuts.config.tools.cargo import CARGO, CARGO_TEST, CLIPPY
from loopctl.shortcuts.config.tools.clangd import CLANGD
from loopctl.shortcuts.config.tools.go import GO_BUILD, GO_TEST, GO_VET, GOLANGCI
from loopctl.shortcuts.config.tools.mypy import MYPY
from loopctl.shortcuts.config.tools.pyright import PYRIGHT
from loopctl.shortcuts.config.tools.python_coverage import COVERAGE, PYTEST_COV
from loopctl.shortcuts.config.tools.python_linters import BANDIT, BLACK, FLAKE8, PYLINT, RUFF
from loopctl.shortcuts.config.tools.python_tests import PYTEST
from loopctl.shortcuts.config.tools.script_linters import BIOME, ESLINT, PRETTIER
from loopctl.shortcuts.config.tools.script_tests import JEST, MOCHA, VITEST
from loopctl.shortcuts.config.tools.ty import TY
from loopctl.shortcuts.config.tools.typescript import TSC
from loopctl.source.config.model import ConfigRules

_CHECKERS = (PYRIGHT, replace(PYRIGHT, name="basedpyright"), MYPY, TY, TSC, CLANGD)
_LINTERS = (RUFF, FLAKE8, PYLINT, BANDIT, BLACK, ESLINT, BIOME, PRETTIER, GOLANGCI)
TOOLS: dict[str, tuple[ConfigRules, ...]] = {
    **{tool.name: (tool,) for tool in (*_CHECKERS, *_LINTERS, COVERAGE, VITEST, JEST, MOCHA)},
    "pytest": (PYTEST, PYTEST_COV),
    "go": (GO_TEST, GO_VET, GO_BUILD),
    "cargo": (CARGO, CLIPPY, CARGO_TEST),
}
