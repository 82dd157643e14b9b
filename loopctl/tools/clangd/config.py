"""clangd: the warnings that .clangd, compile_flags.txt and .clang-tidy turn on and off."""

import re
from fnmatch import fnmatchcase
from posixpath import dirname
from typing import Any

from loopctl.model.findings import Kind
from loopctl.source.config.forms import Form, entries_added, grown, shrunk
from loopctl.source.config.globs import globs, regexes
from loopctl.source.config.model import ConfigRules, Layer, Run, Setup
from loopctl.source.config.reading import Reader, documents
from loopctl.source.config.values import words
from loopctl.workspace.json_values import Table, strings, table, tables

_NAMES = ("compile_flags.txt", ".clangd", ".clang-tidy")
_SUFFIXES = (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx")
_ERRORS_BY_DEFAULT = re.compile(
    r"-Wno-(?:error|everything|implicit|int-conversion|incompatible-|return-|c\+\+11-narr)"
)


def _read(reader: Reader, run: Run) -> list[Setup]:
    layers = [
        Layer(path, {"flags": reader.text(path).split()}, globs(dirname(path), ["."]))
        for path in reader.named(_NAMES[:1])
    ]
    for path in reader.named(_NAMES[1:2]):
        home = re.escape(f"{dirname(path)}/".lstrip("/"))
        for fragment in _fragments(reader, path):
            only, unless = (strings(table(fragment, "If").get(key)) for key in ("PathMatch", "PathExclude"))
            files = (regexes(f"^{home}(?:{each})$" for each in group) for group in (only or [".*"], unless))
            options = {
                "+added": table(fragment, "CompileFlags").get("Add"),
                "+removed": table(fragment, "CompileFlags").get("Remove"),
                "+Suppress": table(fragment, "Diagnostics").get("Suppress"),
                "+ClangTidy.Remove": table(fragment, "Diagnostics", "ClangTidy").get("Remove"),
            }
            layers.append(Layer(path, {key: strings(value) for key, value in options.items()}, *files))
    for path in reader.named(_NAMES[2:]):
        checks = [check for each in _fragments(reader, path) for check in words(each.get("Checks"))]
        layers.append(Layer(path, {"Checks": checks}, globs(dirname(path), ["."])))
    return [Setup(layers, run.reach())]


def _fragments(reader: Reader, path: str) -> list[Table]:
    if (found := documents(reader.text(path))) is None:
        reader.broken.add(path)
    return tables(found)


def _resolve(options: Table, kinds: frozenset[Kind]) -> Table:
    removed = strings(options.get("+removed"))
    kept = [flag for flag in strings(options.get("flags")) if not any(fnmatchcase(flag, r) for r in removed)]
    given = [*kept, *strings(options.get("+added"))]
    warnings_count = "warning" in kinds or "-Werror" in given
    off = [flag for flag in given if flag in ("-w", "-fpermissive") or flag.startswith("-Wno-")]
    on = [flag for flag in given if re.match(r"-W(?!no-|[alp],)|-pedantic", flag)]
    # What it removes may come from a compilation database, which is not read here.
    off += [f"the removal of {flag}" for flag in removed if re.match(r"-W(?:\*|all|extra|error)", flag)]
    return {
        **options,
        "silencing-flags": [flag for flag in off if warnings_count or _ERRORS_BY_DEFAULT.match(flag)],
        "warning-flags": [flag for flag in on if warnings_count or "error" in flag],
        "Checks": options.get("Checks") if "warning" in kinds else None,
        "+ClangTidy.Remove": options.get("+ClangTidy.Remove") if "warning" in kinds else None,
    }


def _fewer_checks(old: Any, new: Any) -> str:
    """Say which checks no longer run. A check is named to turn it on, or after a dash to turn it off."""
    on, off = (
        [[c for c in words(each) if c.startswith("-") == is_off] for each in (old, new)]
        for is_off in (False, True)
    )
    lost = [check for check in on[0] if not any(fnmatchcase(check, other) for other in on[1])]
    return shrunk(lost, []) or (grown(*off) if on[0] else "")


_FORMS = (
    Form("silencing-flags", entries_added),
    Form("warning-flags", shrunk),
    Form("Checks", _fewer_checks),
    Form("+Suppress +ClangTidy.Remove", grown),
)
CLANGD = ConfigRules("clangd", _SUFFIXES, _NAMES, _read, _FORMS, resolve=_resolve)
