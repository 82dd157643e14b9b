"""What the settings of Jest and Vitest have in common."""

import re

from loopctl.source.config.forms import Form, set_anew, turned_on
from loopctl.source.config.globs import globs, regexes
from loopctl.source.config.model import Filter, Run
from loopctl.source.config.values import Code
from loopctl.workspace.json_values import Table, strings
from loopctl.workspace.paths import join

TESTS = "**/*.{test,spec}.*"
NARROWING = (Form("t testNamePattern shard", set_anew), Form("version help", turned_on))


def known_patterns(values: Table, key: str, default: list[str]) -> list[str]:
    """Return a setting's patterns. A list that cannot be read is taken to hold the default."""
    given = strings(values.get(key))
    known = [re.sub(r"^<rootDir>/?", "./", each) for each in given if not isinstance(each, Code)]
    return known if key in values and len(known) == len(given) else [*default, *known]


def paths_given(run: Run) -> list[Filter]:
    """Keep the files that the command names. These runners take any part of a path."""
    parts = [re.escape(join("", target)) for target in run.targets]
    chosen = regexes(part or "." for part in parts) if parts else globs(run.folder, ["."])
    return [Filter(run.path, "the paths given", chosen, keeps=True)]
