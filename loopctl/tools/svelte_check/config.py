"""svelte-check: TypeScript's settings, and the filters for the compiler's warnings."""

import re
from dataclasses import replace
from posixpath import dirname

from loopctl.source.config.forms import Form, entries_added, grown, set_anew, turned_off
from loopctl.source.config.globs import globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup
from loopctl.source.config.reading import Reader, script_names
from loopctl.tools.typescript import config as tsc

PROJECTS = ("tsconfig.json", "jsconfig.json")
_OWN = script_names("svelte.config", "vite.config")
# A filter is a function, so all that can be told is that it is there, and which warnings its file names.
_FILTER = re.compile(r"\bwarningFilter\b")
_WARNING = re.compile(r"""["'`/^]((?:a11y|css|[a-z]+[_-])[\w-]*)(?=["'`/])""")


def _read(reader: Reader, run: Run) -> list[Setup]:
    given = run.file("tsconfig")
    entries = [given] if given else tsc.entries(reader, run, PROJECTS)
    homes = {dirname(entry) for entry in entries}
    setups: list[Setup] = []
    for entry in entries:
        home = dirname(entry)
        # Each folder with settings has a run of its own, which alone reports on its files.
        inner = globs(
            "", sorted(other for other in homes - {home} if other.startswith(f"{home}/".lstrip("/")))
        )
        for setup in tsc.projects(reader, run, [entry]):
            filters = [*setup.filters, Filter(entry, "nearer settings", inner)]
            setups.append(
                replace(setup, layers=[*setup.layers, *_filters(reader, run, home)], filters=filters)
            )
    return setups


def _filters(reader: Reader, run: Run, home: str) -> list[Layer]:
    if "warning" not in run.kinds and "fail-on-warnings" not in run.flags:
        return []
    texts = {path: reader.text(path) for path in reader.named(_OWN) if dirname(path) == home}
    code = {path: re.sub(r"(?m)^\s*(?:import\b|//).*", "", text) for path, text in texts.items()}
    return [
        Layer(path, {"+warningFilter": ["a filter", *_WARNING.findall(text)]})
        for path, text in code.items()
        if _FILTER.search(text)
    ]


_FORMS = (
    *tsc.TSC.forms,
    Form("+warningFilter", entries_added),
    Form("fail-on-warnings", turned_off),
    Form("compiler-warnings ignore", grown),
    Form("diagnostic-sources no-tsconfig", set_anew),
)
_VALUED = "workspace output tsconfig config ignore compiler-warnings diagnostic-sources threshold"
SVELTE_CHECK = ConfigRules("svelte-check", tsc.TSC.suffixes, (*PROJECTS, *_OWN), _read, _FORMS, _VALUED)
