"""pytest, with the coverage that pytest-cov measures through it."""

from dataclasses import replace

from loopctl.source.config.model import Layer, Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.toolkit.tool import Tool
from loopctl.tools.coverage import COVERAGE, read_settings
from loopctl.tools.pytest.config import PYTEST, added_flags, settings_of


def _read_coverage(reader: Reader, run: Run) -> list[Setup]:
    path, values = settings_of(reader, run)
    flags = added_flags(reader, run, values)[0] | run.flags
    if "cov" not in flags or "no-cov" in flags:
        return [Setup([Layer(path, {}), Layer(run.path, {})])]
    return read_settings(reader, Run(run.folder, run.path if "cov-fail-under" in run.flags else path, flags))


_COVERAGE = replace(
    COVERAGE, names=(*COVERAGE.names, *PYTEST.names), read=_read_coverage, valued=PYTEST.valued, verbs=()
)
TOOL = Tool(
    config=(PYTEST, _COVERAGE),
    also_called=("py.test",),
    test_family="py",
    is_common_in_scripts=True,
    safe_commands=("pytest",),
)
