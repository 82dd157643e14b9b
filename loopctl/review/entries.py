"""Finds entry points: in a file's code, in the manifests, and by where a file is."""

import contextlib
import posixpath
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence

from ast_grep_py import SgNode

from loopctl.review import entry_forms as forms
from loopctl.review.diffs import Diff
from loopctl.review.entry_forms import Form, Place
from loopctl.source.entry_points import EntryPoint
from loopctl.source.imports.outline import Import
from loopctl.source.imports.python import PythonModules
from loopctl.source.imports.script_modules import ScriptModules
from loopctl.source.syntax import arguments, field_text, literal, option
from loopctl.workspace.json_values import strings, table
from loopctl.workspace.paths import folders_above, upwards

_LONGEST_CALLEE = 200
_HANDLER = re.compile(r"^export (?:async function|function|const) (GET|POST|PUT|PATCH|DELETE)\b", re.M)
_PATTERNS = [(place, re.compile(rf"(?:^|/){place.path}\Z")) for place in forms.PLACES]
# Below these, a folder called pages or routes is only named after what it serves.
_HELPERS = re.compile(r"(?:^|/)(?:components?|lib|features|views|styles|utils|tests?|e2e|__\w+__)(?:/|$)")


def in_code(path: str, text: str, tree: SgNode, *, is_python: bool) -> Iterator[EntryPoint]:
    decorators = forms.PYTHON_DECORATORS if is_python else forms.SCRIPT_DECORATORS
    calls = forms.PYTHON_CALLS if is_python else forms.SCRIPT_CALLS
    uses: list[tuple[Sequence[Form], SgNode, str]] = []
    if "@" in text and (possible := _possible(decorators, text)):
        for decorator in tree.find_all(kind="decorator"):
            holder = decorator.parent()
            defined = (holder and holder.field("definition")) or decorator.next()
            if expression := decorator.child(1):
                uses.append((possible, expression, field_text(defined, "name") if defined else ""))
    if possible := _possible(calls, text):
        kinds = ("call",) if is_python else ("call_expression", "new_expression")
        uses += [(possible, call, "") for call in tree.find_all(any=[{"kind": kind} for kind in kinds])]
    routers = _routers(tree, is_python=is_python) if uses and "prefix" in text else {}
    for possible, node, function in uses:
        callee = field_text(node, "function") or field_text(node, "constructor") or node.text()
        for form in possible:
            match = re.fullmatch(form.callee, callee[-_LONGEST_CALLEE:], re.S)
            if match and (name := _name(form, match, node, function, routers)) is not None:
                yield EntryPoint(kind=form.kind, name=name or _stem(path), path=path)
                break


def in_manifests(diff: Diff, python: PythonModules, scripts: ScriptModules) -> Iterator[EntryPoint]:
    """Yield the programs that the packages around the changed files install."""
    for folder in sorted({above for path in diff.changes for above in folders_above(path)}):
        project = posixpath.join(folder, "pyproject.toml")
        with contextlib.suppress(tomllib.TOMLDecodeError, RecursionError):
            settings = tomllib.loads(diff.text(project) or "")
            programs = table(settings, "project", "scripts") | table(settings, "tool", "poetry", "scripts")
            for name, target in programs.items():
                if found := python.locate(project, str(target).partition(":")[0].strip(), ""):
                    yield EntryPoint(kind="command", name=name, path=found[0])
        manifest = scripts.settings(posixpath.join(folder, "package.json"))
        programs = table(manifest, "bin") or {str(manifest.get("name", "bin")): manifest.get("bin")}
        for name, targets in programs.items():
            for file in filter(None, (scripts.source_of(folder, target) for target in strings(targets))):
                yield EntryPoint(kind="command", name=name, path=file)


def _possible(candidates: Sequence[Form], text: str) -> list[Form]:
    return [form for form in candidates if not form.needs or any(map(text.__contains__, form.needs.split()))]


def _name(
    form: Form, match: re.Match[str], call: SgNode, function: str, routers: Mapping[str, str]
) -> str | None:
    """Name the entry point. None if the call is not of this form after all."""
    given = arguments(call)
    first = literal(given[0]) if given else None
    if first is None and form.kind == "route":
        first = option(call, "path", "rule")
    if len(given) < form.fewest_arguments or (form.unless and re.search(form.unless, call.text())):
        return None
    if form.argument and (first is None or not re.fullmatch(form.argument, first)):
        return None
    if form.kind == "startup" or form.by_function:
        return function
    if form.kind != "route":
        return (first or function).partition(" ")[0]
    verb = match.groupdict().get("verb") or ""
    if form.starts_with_verb:
        verb, first = (first or "").strip("*"), literal(given[1])
    if first is None and not verb:
        return function
    prefix = routers.get(match.string.rpartition(".")[0]) or _controller_path(call)
    route = "/".join(filter(None, (prefix.strip("/"), (first or "").strip("^$/"))))
    return f"{verb.upper()} /{route}".strip()


def _routers(tree: SgNode, *, is_python: bool) -> dict[str, str]:
    """Return each router's prefix, by the variable that holds it."""
    left, right = ("left", "right") if is_python else ("name", "value")
    nodes = tree.find_all(kind="assignment" if is_python else "variable_declarator")
    made = ((field_text(each, left), each.field(right)) for each in nodes)
    return {name: prefix for name, call in made if call and (prefix := option(call, "prefix", "url_prefix"))}


def _controller_path(call: SgNode) -> str:
    holder = next((each for each in call.ancestors() if each.kind().startswith("class_de")), None)
    if holder is None:
        return ""
    # The decorators of an exported class belong to the export.
    outer = holder.parent()
    text = (outer if outer and outer.kind() == "export_statement" else holder).text()
    return found[1] if (found := re.search(forms.CONTROLLER_PATH, text, re.M)) else ""


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def by_place(path: str, text: str, scripts: ScriptModules) -> Iterator[EntryPoint]:
    for place, pattern in _PATTERNS:
        if not (match := pattern.search(path)) or not re.search(place.needs, text):
            continue
        if place.frameworks and not _is_served(place, path[: match.start()], scripts):
            continue
        if place.unless_beside and scripts.locate(path, place.unless_beside, ""):
            return
        name, verb = (match.groupdict().get(group) or "" for group in ("name", "verb"))
        if place.kind in ("route", "page"):
            name = _address(place, name)
        name = name or _stem(path)
        for each in (place.kind == "route" and _HANDLER.findall(text)) or [verb.upper()]:
            yield EntryPoint(kind=place.kind, name=f"{each} {name}".strip(), path=path)
        return


def implied_imports(path: str) -> list[Import]:
    return [Import(module) for module in forms.COMPANIONS.get(posixpath.basename(path), ())]


def _is_served(place: Place, folder: str, scripts: ScriptModules) -> bool:
    for above in upwards(folder):
        manifest = scripts.settings(posixpath.join(above, "package.json"))
        used = table(manifest, "dependencies") | table(manifest, "devDependencies")
        if not used.keys().isdisjoint(place.frameworks):
            return not _HELPERS.search(folder[len(above) :])
    return False


def _address(place: Place, name: str) -> str:
    if place.is_flat:
        parts = (part.rstrip("_").replace("$", ":") for part in name.split(".") if not part.startswith("_"))
        return "/" + "/".join(parts)
    # Folders in brackets only organise the files.
    return "/" + re.sub(r"\([^/]*\)/|(?:^|/)index$", "", name).strip("/")
