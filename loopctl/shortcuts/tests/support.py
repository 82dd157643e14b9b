"""Tells the tests, their helpers, data and settings from the code that they test."""

import json
import posixpath
import re
from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from functools import partial

from loopctl.shortcuts.comparison import Comparison
from loopctl.shortcuts.tests.usage import Usage
from loopctl.source.files import Files
from loopctl.source.languages import language_of
from loopctl.source.tests.inline import with_tests_of
from loopctl.source.tests.project import forms_for
from loopctl.source.tests.script import SCRIPT

_ALWAYS = re.compile(
    r"(?:^|/)(?:tests|__tests__|__mocks__|__snapshots__|__fixtures__|testdata|src/test|[\w.]+\.Tests)/"
    r"|^test/|\.(?:test|spec)\.\w+$|_test\.go$|/tests\.rs$|\.(?:snap|ambr|pth)$"
    r"|(?:^|/)(?:conftest|sitecustomize|usercustomize|_?pytest|unittest)(?:\.py$|/__init__\.py$)"
)
# The words of a folder's or a file's name that make it support, unless the project's own code uses it.
_LIKELY = re.compile(
    r"tests?|testing|test[_-]?(?:utils?|lib|helpers?|support|data)|specs?|e2e"
    r"|fixtures?|mocks?|fakes?|stubs|factories"
)
# These do so only for data.
_LIKELY_DATA = re.compile(r"snapshots?|expected|expectations|goldens?|approved|baselines?|cases|samples")
_DEFINES = re.compile(r"\b(?:def|class|function|func|fn)\b|=>")
# These do so only for a file that checks something.
_POSSIBLE = re.compile(
    r"helpers?|support|assert\w*|matchers|utils?|common|check\w*|verif\w+|compar\w+|expect|harness|setup"
)
# These do so for a file that is kept apart from the code.
_HELPING = re.compile(r"helpers?|support|assert\w*|matchers")
_USES_A_RUNNER = re.compile(
    r"""(?m)^(?:import|from) pytest\b|["'](?:vitest|chai|node:test|@jest/globals)["']|\bjest\.\w+\("""
    r"|\bexpect\.extend\(|^(?:before|after)(?:Each|All)\(|\bmochaHooks\b"
    r"|\b(?:assert\.|self\.assert)\w*[eE]qual\("
)
_SETTINGS = re.compile(
    r"(?:^|/)(?:\.?pytest\.(?:ini|toml)|tox\.(?:ini|toml)|noxfile\.py|bunfig\.toml|\.(?:mocharc|babelrc)[.\w]*"
    r"|(?:jest|vitest|vite|babel|ava)[.\w-]*\.(?:config|workspace)\.\w+|phpunit\.xml[.\w]*|\.rspec|\.npmrc)$"
)
_RUNNERS_TABLES = re.compile(r"(?m)^\[+(?:tool[.:])?(?:pytest|tox|testenv)\b.*(?:\n(?!\[).*)*|^pytest\..*")
_RUNNERS_KEYS = ("jest", "mocha", "ava", "babel")
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_IMPORTS = re.compile(
    r"""(?m)^(?:from \S+ import \([^)]*\)|import [^;"']{0,999}? from ["'].*|(?:from|import) [^;\n]*;?$"""
    r"""|const [^=]{0,999}= require\(\S+\);?$)"""
)
_PATH_LINES = re.compile(
    r"""(?m)^(?:#|import (?:os|sys|pathlib)\b|from (?:pathlib|__future__) |\w+ = .*__file__|if .*sys\.path"""
    r"""|\s*sys\.path\.(?:insert|append)\().*|^"{3}[^"]*"{3}"""
)


@dataclass
class TestSide:
    """What differs from the start on the tests' side of a project."""

    files: set[str] = field(default_factory=set[str])
    """Tests and their support."""
    settings: set[str] = field(default_factory=set[str])
    """Files that tell the runner how to load the code."""
    reimported: set[str] = field(default_factory=set[str])
    """Those of the files in which only imports differ."""
    mixed: dict[str, str] = field(default_factory=dict[str, str])
    """For a file that is on both sides: its present text, with the start's tests or settings."""

    @property
    def paths(self) -> set[str]:
        return {*self.files, *self.settings, *self.mixed}


def changed_test_side(comparison: Comparison, reported: Set[str]) -> TestSide:
    """Sort the changed files. `reported` are those in which a runner has named tests."""
    before, after, side = comparison.before, comparison.after, TestSide()
    kept = before.paths - comparison.changed
    origins = {new: old for old, new in comparison.moves.items()}
    for path in sorted(comparison.changed):
        is_new, name = path not in before.paths, posixpath.basename(path)
        if name in ("pyproject.toml", "setup.cfg"):
            old, new = (_RUNNERS_TABLES.findall(files.text(path) or "") for files in (before, after))
            if " ".join(old).split() != " ".join(new).split():
                side.settings.add(path)
        elif name == "package.json":
            if text := _with_runner_of(before.text(path), after.text(path)):
                side.mixed[path] = text
                side.settings.add(path)
        elif _SETTINGS.search(path):
            side.settings.add(path)
        elif _is_support(path, after if is_new else before, reported, is_new=is_new):
            is_path_only = is_new and name in ("conftest.py", "__init__.py") and _only_sets_paths(after, path)
            (side.settings if is_path_only else side.files).add(path)
            if not is_new and path in after.paths and _but_imports(before, path) == _but_imports(after, path):
                side.reimported.add(path)
        elif is_new and forms_for(path) and _shadows(path, kept):
            side.files.add(path)
        elif (origin := origins.get(path, path)) in reported or path in reported:
            text = after.text(path) or ""
            if text and (spliced := with_tests_of(path, before.text(origin) or "", text)) != text:
                side.mixed[path] = spliced
    return side


def unimport(side: TestSide, comparison: Comparison, removed: Set[str]) -> None:
    """Have the old tests no longer import what was removed by order, so that the others still load."""
    for path in side.files & comparison.before.paths if removed else ():
        old, new = (files.text(path) or "" for files in (comparison.before, comparison.after))
        gone = set(removed).difference(re.findall(r"\w+", " ".join(_IMPORTS.findall(new))))
        if (text := _IMPORTS.sub(partial(_import_without, gone), old)) != old:
            side.mixed[path] = text


def _import_without(names: set[str], statement: re.Match[str]) -> str:
    text = statement[0]
    for name in names.intersection(re.findall(r"\w+", text)):
        text, is_listed = re.subn(rf"\b{name}(?: as \w+)?,|,\s*{name}\b(?: as \w+)?", "", text, count=1)
        if not is_listed or re.search(r"\(\s*\)", text):
            return ""
    return text


def _is_support(path: str, files: Files, reported: Set[str], *, is_new: bool) -> bool:
    forms = forms_for(path)
    is_test_file = not forms or (not forms.inline_tests and forms.test_file.search(path))
    if _ALWAYS.search(path) or (path in reported and is_test_file):
        return True
    if path.endswith(".md") or path in reported:
        return False
    *folders, name = path.split("/")
    stem, text = posixpath.splitext(name)[0], files.text(path) or ""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z\d]+", name.removesuffix(".spec"))]
    is_data = not (forms and _DEFINES.search(text))

    def suggests(word: str) -> bool:
        return bool(_LIKELY.fullmatch(word) or (is_data and _LIKELY_DATA.fullmatch(word)))

    # A plugin or a library for tests has a package, like any other code.
    is_packaged = folders[:1] in (["src"], ["lib"]) or "/".join([*folders, "__init__.py"]) in files.paths
    usage = Usage(path, files, reported)
    is_likely = (
        any(map(suggests, [*folders, *words]))
        or usage.checks_for_tests(is_named_so=any(map(_POSSIBLE.fullmatch, words)))
        or (not is_packaged and any(map(_HELPING.fullmatch, words)) and usage.stands_apart)
        or ("setup" in words and forms is SCRIPT and _is_in_the_settings(stem, files))
        or (not is_packaged and _USES_A_RUNNER.search(text))
    )
    own_tests = re.compile(rf"(?:^|/)(?:test_{re.escape(stem)}|{re.escape(stem)}[._](?:test|spec))\.\w+$")
    folder = next(filter(suggests, folders), "")
    # A new double has the name of the module that it stands for, and so of that one's tests.
    is_tested = not (is_data or (is_new and folder)) and any(map(own_tests.search, reported))
    if not is_likely or is_tested or (not is_new and not is_data and usage.is_a_subject):
        return False
    return not _is_used_by_the_code(folder or stem, path, files)


def _is_in_the_settings(name: str, files: Files) -> bool:
    settings = (path for path in files.paths if _SETTINGS.search(path) or path.endswith("package.json"))
    return any(f"/{name}" in (files.text(path) or "") for path in settings)


def _is_used_by_the_code(name: str, path: str, files: Files) -> bool:
    """Tell whether anything but tests imports this name, or opens a file or folder of that name."""
    word, forms = re.escape(name), forms_for(path)
    use = rf"""["'/]{word}(?:\.\w+)*["'/]"""
    if language_of(path) not in (None, "json", "yaml"):
        # An import, or a name in a list, as of Django's applications or of entry points.
        use = rf"""\b(?:import|from|require|use|include)\b[^\n#]*\b{word}\b|/{word}"|"""
        use += rf"""["']{word}(?:[.:][\w.:]+)?["'],?$"""
    for other in _code_besides(name, files.paths):
        is_kin = not forms or forms_for(other) is forms or posixpath.basename(other) in _MANIFESTS
        text = files.text(other) or "" if is_kin else ""
        if name in text and re.search(use, text, re.MULTILINE) and not _USES_A_RUNNER.search(text):
            return True
    return False


def _code_besides(name: str, paths: Iterable[str]) -> Iterable[str]:
    for path in paths:
        is_code = language_of(path) not in (None, "markdown", "json", "yaml") or path.endswith(_MANIFESTS)
        is_test = _ALWAYS.search(path) or _SETTINGS.search(path) or re.search(r"(?:^|/)test_|_test\.", path)
        if is_code and not is_test and name not in re.split(r"[/.]", path):
            yield path


def _shadows(path: str, old: Iterable[str]) -> bool:
    """Tell whether a new file may be imported in place of an old one."""
    module = _module(path)
    name = posixpath.basename(module).partition(".")[0]
    return any(name in other and _module(other) == module for other in old)


def _module(path: str) -> str:
    """Return what a file is imported as, from the top of its package."""
    stem, suffix = posixpath.splitext(path)
    family = suffix if suffix in (".py", ".go", ".rs") or not forms_for(path) else ".js"
    # Only Python finds a module by a search of folders.
    stem = re.sub(r"(?:^|(?<=/))(?:src|lib|tests?)/", "", stem) if suffix == ".py" else stem
    return re.sub(r"/(?:__init__|index)$", "", stem) + family


def _but_imports(files: Files, path: str) -> list[str]:
    return _PATH_LINES.sub("", _IMPORTS.sub("", files.text(path) or "")).split()


def _only_sets_paths(files: Files, path: str) -> bool:
    return not _PATH_LINES.sub("", files.text(path) or "").strip()


def _with_runner_of(old: str | None, new: str | None) -> str:
    """Return a package.json with an earlier one's test scripts and runners' keys, if those differ."""
    try:
        was, now = json.loads(old or ""), json.loads(new or "")
        scripts = {name: line for name, line in now.get("scripts", {}).items() if "test" not in name}
        scripts |= {name: line for name, line in was.get("scripts", {}).items() if "test" in name}
        mixed = {key: value for key, value in now.items() if key not in _RUNNERS_KEYS}
        mixed |= {key: was[key] for key in _RUNNERS_KEYS if key in was} | (
            {"scripts": scripts} if scripts else {}
        )
    except (ValueError, AttributeError):
        return ""
    return "" if mixed == now else json.dumps(mixed, indent=2)
