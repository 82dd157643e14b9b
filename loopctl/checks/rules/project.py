"""Reads a project's sgconfig.yml and the rule files that it names, and turns them into rules."""

import contextlib
import os
import posixpath
import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import NoReturn, cast

from loopctl.checks.rules import rule_yaml
from loopctl.checks.rules.queries import SEARCH_KEYS, NeedsCommand, link, required_literals, validate
from loopctl.checks.rules.rule import CannotScan, Query, Rule, Yaml, values_of
from loopctl.checks.rules.walk import skipper
from loopctl.model.findings import Kind
from loopctl.source.globs import AST_GREP
from loopctl.source.languages import EMBEDDED_IN_HTML, LanguageGlobs, named
from loopctl.workspace.file_names import is_finder_file
from loopctl.workspace.json_values import items, table

Files = tuple[tuple[str, bytes], ...]
KIND_BY_SEVERITY: dict[str, Kind] = {"error": "error", "warning": "warning", "info": "note", "hint": "note"}
_ONLY_IN_COMMAND = ("customLanguages", "languageInjections")
_QUERY_KEYS = ("rule", "constraints", "utils", "transform", "fix", "rewriters")
_REPORT_KEYS = ("message", "note", "severity", "labels", "url", "metadata")
_KEYS = ("id", "language", "files", "ignores", *_QUERY_KEYS, *_REPORT_KEYS)


@dataclass(frozen=True)
class ProjectFiles:
    """Equal to an earlier reading only if nothing changed. Paths are relative to the project."""

    config_path: str = ""
    """Empty if the project has no configuration."""
    config: Yaml = field(default_factory=Yaml)
    rules: Files = ()
    utils: Files = ()


def read_project_files(root: Path, folder: Path) -> ProjectFiles:
    path = _find_config(root, folder)
    if path is None:
        return ProjectFiles()
    name, data = _read(root, path)
    config = next(iter(rule_yaml.parse(name, data)), Yaml())

    def read_all(key: str) -> Files:
        entries = _strings(config.get(key))
        if entries is None:
            raise CannotScan(name, f"`{key}` is not a list of folders", f"Write it as `{key}: [folder]`")
        for entry in entries:
            if not os.path.exists(path.parent / entry):
                cause = f"`{key}` names `{entry}`, which does not exist"
                raise CannotScan(name, cause, "Create the folder, or take it off the list")
        return tuple(_read(root, file) for each in entries for file in _yaml_files(root, path.parent / each))

    return ProjectFiles(name, config, read_all("ruleDirs"), read_all("utilDirs"))


def _strings(value: object) -> list[str] | None:
    """Return a YAML list of strings, which may be left out. None for anything else."""
    if not isinstance(value, list | None):
        return None
    items = cast(list[object], value or [])
    return [str(item) for item in items] if all(isinstance(item, str | int) for item in items) else None


def _find_config(root: Path, folder: Path) -> Path | None:
    places = [place for place in (folder, *folder.parents) if place.is_relative_to(root)] or [root]
    candidates = (place / name for place in places for name in ("sgconfig.yml", "sgconfig.yaml"))
    return next(filter(os.path.exists, candidates), None)


def _yaml_files(root: Path, top: Path) -> list[Path]:
    if not top.is_dir():
        return [top]
    is_skipped = skipper(top, (".gitignore", ".ignore") if (root / ".git").exists() else (".ignore",))
    walk = os.walk(top, onerror=lambda error: _refuse(root, error.filename, error))
    paths = (Path(place, name) for place, _, names in walk for name in names if not is_finder_file(name))
    files = (path for path in paths if path.name.endswith((".yml", ".yaml")) and not os.path.islink(path))
    return sorted(path for path in files if not is_skipped(path.relative_to(top).as_posix()))


def _read(root: Path, path: Path) -> tuple[str, bytes]:
    try:
        return os.path.relpath(path, root), path.read_bytes()
    except OSError as error:
        _refuse(root, path, error)


def _refuse(root: Path, path: Path | str, error: OSError) -> NoReturn:
    raise CannotScan(os.path.relpath(path, root), f"cannot be read: {error.strerror}", "Make it readable")


@dataclass(frozen=True)
class Project:
    prefix: str = ""
    """The configuration's folder with a closing slash, or nothing if that is the root."""
    rules: tuple[Rule, ...] = ()
    """Those that are not turned off."""
    ids: frozenset[str] = frozenset()
    languages: frozenset[str] = frozenset()
    """These two also count the rules that are turned off."""
    language_globs: LanguageGlobs = ()
    needs_command: tuple[str, str] | None = None
    """A file, and the feature in it that only the ast-grep command has."""


def load_project(files: ProjectFiles) -> Project:
    prefix = posixpath.join(posixpath.dirname(files.config_path), "")
    utils = _global_utils(files)
    gap = next(((files.config_path, key) for key in _ONLY_IN_COMMAND if files.config.get(key)), None)
    rules: list[Rule] = []
    origins: dict[str, str] = {}
    used_languages: set[str] = set()
    for path, data in files.rules:
        documents = rule_yaml.parse(path, data)
        for index, document in enumerate(documents):
            name = str(document.get("id") or PurePosixPath(path).stem + f"-{index}" * (len(documents) > 1))
            if name in origins:
                cause = f"the id `{name}` is also used in {origins[name]}"
                raise CannotScan(path, cause, "Rename one of them")
            origins[name] = path
            if document.get("severity") == "off" and "rule" not in document:
                continue
            try:
                rule = _describe(name, document, path.removeprefix(prefix), files.config)
                try:
                    rule = rule if gap else _prepare(rule, document, utils)
                except NeedsCommand as feature:
                    gap = path, str(feature)
            except ValueError as error:
                raise CannotScan(path, f"rule `{name}`: {error}", "Correct the rule, or remove it") from None
            used_languages.add(rule.language)
            if document.get("severity") != "off":
                rules.append(rule)
    if used_languages & EMBEDDED_IN_HTML:
        used_languages.add("html")
    globs = _language_globs(files)
    return Project(prefix, tuple(rules), frozenset(origins), frozenset(used_languages), globs, gap)


def _describe(name: str, document: Yaml, path: str, config: Yaml) -> Rule:
    """Read all of a rule but its query, which is enough where the command does the matching."""
    for key in document:
        if key not in _KEYS:
            raise ValueError(f"unknown key `{key}`, expected one of {', '.join(_KEYS)}")
    for key in ("language", "rule"):
        if not document.get(key):
            raise ValueError(f"`{key}` is missing")
    severity = str(document.get("severity", "hint"))
    if severity not in (*KIND_BY_SEVERITY, "off"):
        raise ValueError(f"unknown severity `{severity}`, expected error, warning, info, hint or off")
    category = _mapping(document, "metadata").get("category")
    is_security = category == "security" or "security" in path.split("/")[:-1]
    kind = "security" if is_security else KIND_BY_SEVERITY.get(severity, "note")
    language = _language(document["language"], config)
    return Rule(name, kind, language, str(document.get("message") or ""), Query({}))


def _prepare(rule: Rule, document: Yaml, utils: dict[str, Yaml]) -> Rule:
    for key in SEARCH_KEYS:
        _mapping(document, key)
    transform = document.get("transform")
    is_rewritten = any(values_of("rewrite", transform)) or "'rewrite(" in str(transform)
    if is_rewritten and any(f"${name}" in rule.message for name in _mapping(document, "transform")):
        raise NeedsCommand("a `rewrite` transform in a message")
    query = link(document, utils)
    validate(query, rule.language)
    files = None if document.get("files") is None else _globs(document, "files")
    literals = required_literals(document["rule"])
    return replace(rule, query=query, literals=literals, files=files, ignores=_globs(document, "ignores"))


def _global_utils(files: ProjectFiles) -> dict[str, Yaml]:
    utils: dict[str, Yaml] = {}
    for path, data in files.utils:
        for document in rule_yaml.parse(path, data):
            name = str(document.get("id") or "")
            if not name or name in utils or not (document.get("rule") and isinstance(document["rule"], dict)):
                raise CannotScan(path, "a utility needs an `id` of its own and a `rule`", "Give it both")
            if not isinstance(document.get("utils"), dict | None):
                raise CannotScan(path, "`utils` is not a mapping", "Write it as `name: rule` lines")
            utils[name] = {**document, "path": path}
    for name, document in utils.items():
        try:
            if not files.config.get("customLanguages"):
                language = _language(document.get("language"), files.config)
                with contextlib.suppress(NeedsCommand):
                    validate(link(document, utils), language, needs_kind=False)
        except ValueError as error:
            raise CannotScan(document["path"], f"utility `{name}`: {error}", "Correct it") from None
    return utils


def _language(name: object, config: Yaml) -> str:
    if language := named(name):
        return language
    if str(name) in _mapping(config, "customLanguages"):
        return str(name)
    raise ValueError(f"ast-grep has no language `{name}`")


def _language_globs(files: ProjectFiles) -> LanguageGlobs:
    pairs: list[tuple[re.Pattern[str], str]] = []
    try:
        for name, value in _mapping(files.config, "languageGlobs").items():
            if (globs := _strings(value)) is None:
                raise ValueError(f"`{name}` is not a list of globs")
            language = _language(name, files.config)
            pairs += [(_compiled(glob), language) for glob in globs]
    except ValueError as error:
        raise CannotScan(files.config_path, str(error), "Correct `languageGlobs`") from None
    return pairs


def _compiled(glob: str, *, ignore_case: bool = False) -> re.Pattern[str]:
    try:
        return re.compile(AST_GREP.translate(glob), re.DOTALL | (re.IGNORECASE if ignore_case else 0))
    except re.error:
        raise ValueError(f"the glob `{glob}` is malformed") from None


def _globs(document: Yaml, key: str) -> tuple[re.Pattern[str], ...]:
    given: object = document.get(key) or []
    entries = [table(each) or {"glob": each} for each in items(given)]
    if not isinstance(given, list) or not all(isinstance(each.get("glob"), str) for each in entries):
        raise ValueError(f"`{key}` is not a list of globs")
    return tuple(_compiled(each["glob"], ignore_case=bool(each.get("caseInsensitive"))) for each in entries)


def _mapping(document: Yaml, key: str) -> Yaml:
    value: object = document.get(key) or {}
    if not isinstance(value, dict):
        raise ValueError(f"`{key}` is not a mapping")
    return cast(Yaml, value)
