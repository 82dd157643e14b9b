"""Every tool whose settings are understood, by the name of the program that reads them."""

from dataclasses import replace

from loopctl.source.config.model import ConfigRules
from loopctl.tools.clangd.config import CLANGD
from loopctl.tools.go.config import GO_BUILD, GO_TEST, GO_VET, GOLANGCI
from loopctl.tools.mypy import MYPY
from loopctl.tools.pyright.config import PYRIGHT
from loopctl.tools.python_coverage import COVERAGE, PYTEST_COV
from loopctl.tools.python_linters import BANDIT, BLACK, FLAKE8, PYLINT, RUFF
from loopctl.tools.python_tests import PYTEST
from loopctl.tools.rust.config import CARGO, CARGO_TEST, CLIPPY
from loopctl.tools.script_linters import BIOME, ESLINT, PRETTIER
from loopctl.tools.script_tests import JEST, MOCHA, VITEST
from loopctl.tools.ty import TY
from loopctl.tools.typescript.config import TSC

_CHECKERS = (PYRIGHT, replace(PYRIGHT, name="basedpyright"), MYPY, TY, TSC, CLANGD)
_LINTERS = (RUFF, FLAKE8, PYLINT, BANDIT, BLACK, ESLINT, BIOME, PRETTIER, GOLANGCI)
TOOLS: dict[str, tuple[ConfigRules, ...]] = {
    **{tool.name: (tool,) for tool in (*_CHECKERS, *_LINTERS, COVERAGE, VITEST, JEST, MOCHA)},
    "pytest": (PYTEST, PYTEST_COV),
    "go": (GO_TEST, GO_VET, GO_BUILD),
    "cargo": (CARGO, CLIPPY, CARGO_TEST),
}
