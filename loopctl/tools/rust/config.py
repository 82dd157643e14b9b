"""Cargo: which packages and targets it takes in, and the levels of lints."""

import re
from dataclasses import replace
from functools import partial
from posixpath import dirname
from typing import Any

from loopctl.model.findings import Kind
from loopctl.source.config import flags
from loopctl.source.config.forms import (
    Form,
    descending,
    entries_added,
    grown,
    raised,
    set_anew,
    shrunk,
    silenced,
    turned_off,
    turned_on,
)
from loopctl.source.config.globs import FileSet, globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import flattened, words
from loopctl.workspace.json_values import Table, items, strings, table, tables
from loopctl.workspace.paths import join, upwards

_MANIFEST = "Cargo.toml"
_CONFIGS = (".cargo/config", ".cargo/config.toml")
CLIPPY_NAMES = (".clippy.toml", "clippy.toml")
WHOLE_CLIPPY_RUN = {"verb clippy": True}
_LEVELS = {"W": "warn", "D": "deny", "F": "forbid", "A": "allow"}
_VALUED = """A W D F allow warn deny forbid cap-lints p package exclude features manifest-path test bin
    example skip j jobs target profile test-threads color format C"""
_DENIED_BY_DEFAULT = re.compile(r"overflowing_literals|arithmetic_overflow|unconditional_panic|invalid_\w+")


def _read(reader: Reader, run: Run, own_flags: Table | None = None) -> list[Setup]:
    start = run.file("manifest-path") or reader.nearest(run.folder, (_MANIFEST,))
    # loopctl's own checker looks at every workspace in its folder.
    is_own = run.flags == (own_flags or {})
    starts = [start] if start else []
    if is_own:
        starts += [path for path in reader.named((_MANIFEST,)) if path in globs(run.folder, ["."])]
    roots = dict.fromkeys(_workspace(reader, each) for each in starts)
    tops = [root for root in roots if not any(_is_below(root, other) for other in roots)]
    return [_setup(reader, run, root, start, is_whole=is_own) for root in tops]


def _is_below(manifest: str, other: str) -> bool:
    return manifest != other and dirname(other) in upwards(dirname(manifest))


def _workspace(reader: Reader, manifest: str) -> str:
    above = (join(folder, _MANIFEST) for folder in upwards(dirname(manifest)))
    return next((path for path in above if "workspace" in table(reader.value(path))), manifest)


def _setup(reader: Reader, run: Run, root: str, start: str, *, is_whole: bool) -> Setup:
    manifests = {
        path: values
        for path in reader.named((_MANIFEST,))
        if (path == root or _is_below(path, root)) and "package" in (values := table(reader.value(path)))
    }
    workspace = table(reader.value(root), "workspace")
    chosen = _chosen(run, root, start, workspace, manifests, is_whole=is_whole)
    is_clippy = "verb clippy" in run.flags
    layers, left_out = list[Layer](), FileSet()
    for path, manifest in manifests.items():
        # Outer packages come first, so the last match is the file's own package.
        left_out |= globs("", [("!" if path in chosen else "") + (dirname(path) or ".")])
        own = globs(dirname(path), ["."])
        inner = globs("", [dirname(other) for other in manifests if _is_below(other, path)])
        home, lints = (root, workspace) if table(manifest, "lints").get("workspace") else (path, manifest)
        layers += [Layer(home, _lints(lints), own, inner), Layer(path, _targets(manifest), own, inner)]
        if is_clippy and (file := reader.nearest(dirname(path), CLIPPY_NAMES)):
            settings = {key.replace("_", "-"): value for key, value in table(reader.value(file)).items()}
            layers.append(Layer(file, settings, own, inner))
    for folder in reversed(list(upwards(run.folder or dirname(root)))):
        if config := reader.nearest(folder, _CONFIGS, climb=False):
            layers.append(Layer(config, _rustflags(table(reader.value(config)))))
    given = {**run.flags, **_levels(run.flags), "filter": list(run.targets), "clippy": is_clippy}
    cause = Filter(run.path or root, "the choice of packages", left_out, spares_new=True)
    within = Filter(root, "its workspace", globs(dirname(root), ["."]), keeps=True, spares_new=True)
    return Setup([*layers, Layer(run.path, given)], [within, cause])


def _chosen(
    run: Run, root: str, start: str, workspace: Table, manifests: dict[str, Table], *, is_whole: bool
) -> set[str]:
    def matching(key: str) -> set[str]:
        folders = globs(dirname(root), strings(workspace.get(key)))
        return {path for path in manifests if path in folders}

    def named(*keys: str) -> set[str]:
        names = [name for key in keys for name in strings(run.flags.get(key))]
        return {path for path, values in manifests.items() if table(values, "package").get("name") in names}

    members = ({root} & manifests.keys()) | (matching("members") - matching("exclude"))
    for _ in range(len(manifests)):
        # A dependency by path is a member too.
        found = {
            join(dirname(path), f"{value}/{_MANIFEST}")
            for path in members
            for key, value in flattened(manifests[path]).items()
            if re.search(r"dependencies\.[^.]+\.path$", key)
        }
        if not (found := found & manifests.keys() - members - matching("exclude")):
            break
        members |= found
    if is_whole or "workspace" in run.flags or "all" in run.flags:
        return members - named("exclude")
    if given := named("p", "package"):
        return given
    if start == root and "default-members" in workspace:
        return matching("default-members")
    return {start} if start in manifests else members


def _lints(holder: Table) -> Table:
    return {
        f"lint.{prefix}{str(name).replace('-', '_')}": table(level).get("level", level)
        for tool, prefix in (("rust", ""), ("clippy", "clippy::"))
        for name, level in table(holder, "lints", tool).items()
    }


def _targets(manifest: Table) -> Table:
    package = table(manifest, "package")
    options: Table = {f"package.{key}": package.get(key, True) for key in ("autotests", "autobins")}
    for kind in ("lib", "bin", "test"):
        for target in tables(manifest.get(kind)):
            name = kind if kind == "lib" else f"{kind}.{target.get('name')}"
            options |= {f"{name}.{key}": target[key] for key in ("test", "doctest") if key in target}
    return options


def _rustflags(config: Table) -> Table:
    settings = flattened(config)
    given = [word for key in settings if key.endswith(".rustflags") for word in words(settings[key])]
    return _levels(flags.split(given, _VALUED, lambda _: False)[0])


def _levels(given: Table) -> Table:
    levels: Table = {
        f"lint.{name.replace('-', '_')}": level
        for short, level in _LEVELS.items()
        for name in words(given.get(short)) + words(given.get(level))
    }
    return levels | ({"cap-lints": given["cap-lints"]} if "cap-lints" in given else {})


def _resolve(options: Table, kinds: frozenset[Kind]) -> Table:
    """Turn each lint into whether it counts. One that could not have counted anyway is left out."""
    is_clippy = options.get("clippy")
    warnings_count = "warning" in kinds or options.get("lint.warnings") in ("deny", "forbid")
    resolved = {key: value for key, value in options.items() if not key.startswith("lint.")}
    for key in options.keys() - resolved.keys():
        name = key.removeprefix("lint.")
        counts = options[key] in ("deny", "forbid") or (options[key] == "warn" and warnings_count)
        matters = counts or warnings_count or _DENIED_BY_DEFAULT.fullmatch(name)
        if (is_clippy and options[key] == "allow") or (matters and (is_clippy or "::" not in name)):
            resolved[key] = counts
    return resolved


def _turned_down(old: Any, new: Any) -> str:
    """Report a lint's lower level. What its default is, only Clippy knows."""
    if old is None or new is None:
        return "no longer counts" if new == "allow" or old not in (None, "allow") else ""
    return descending("deny", "warn", "allow")(*("deny" if each == "forbid" else each for each in (old, new)))


def _fewer_paths(old: Any, new: Any) -> str:
    """Report a shorter list, whose entries are paths or tables with one."""
    return shrunk(*([table(each).get("path", each) for each in items(side)] for side in (old, new)))


def _first_choice(old: Any, new: Any) -> str:
    """Report that fewer targets run. With none named, all of them do."""
    return shrunk(old, new) if old and new else set_anew(old, new)


_LINTS = (Form("lint.*", silenced), Form("cap-lints", set_anew), Form("all-features", turned_off))
_FORMS = (*_LINTS, Form("all-targets", turned_off), Form("package.autobins", turned_off, True))
_TEST_FORMS = (
    *_LINTS,
    Form("package.auto* *.test *.doctest", turned_off, True),
    Form("filter test bin", _first_choice),
    Form("skip", grown),
    Form("lib bins doc no-run list ignored", turned_on),
    Form("include-ignored", turned_off),
)
_CLIPPY_LIMITS = {
    "cognitive-complexity-threshold": 25,
    "enum-variant-name-threshold": 3,
    "enum-variant-size-threshold": 200,
    "large-error-threshold": 128,
    "max-fn-params-bools": 3,
    "max-struct-bools": 3,
    "single-char-binding-names-threshold": 4,
    "too-many-arguments-threshold": 7,
    "too-many-lines-threshold": 100,
    "type-complexity-threshold": 250,
}
_CLIPPY_FORMS = (
    *(Form(key, raised, default) for key, default in _CLIPPY_LIMITS.items()),
    Form("*-threshold *-limit max-*", raised),
    Form("allow-*", turned_on),
    Form("allowed-* ignore-* *-allowed", entries_added),
    Form("disallowed-*", _fewer_paths),
)
_SHARED = ConfigRules("cargo", (".rs",), (_MANIFEST, *_CONFIGS), _read, _FORMS, _VALUED, resolve=_resolve)
CARGO = replace(_SHARED, serves=("check", "build"))
CLIPPY = replace(
    _SHARED, names=(*_SHARED.names, *CLIPPY_NAMES), forms=(*_FORMS, *_CLIPPY_FORMS), serves=("clippy",)
)
# The standing checks count a linter's new warnings, so every level matters.
OWN_CLIPPY = replace(
    CLIPPY,
    read=partial(_read, own_flags=WHOLE_CLIPPY_RUN),
    forms=(Form("lint.*", _turned_down), *CLIPPY.forms),
    resolve=None,
    serves=(),
)
CARGO_TEST = replace(_SHARED, forms=_TEST_FORMS, serves=("test", "t"))
