"""How scripts write tests, and the reader that finds those of vitest, jest, Mocha, Bun and node:test."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ast_grep_py import SgNode

from loopctl.source.imports.reader import Imported, required, script_imports
from loopctl.source.languages import BY_EXTENSION, SCRIPTS
from loopctl.source.syntax import field_text, parts
from loopctl.source.tests.bodies import read_body
from loopctl.source.tests.forms import Forms, kinds
from loopctl.source.tests.model import Body, Skip, Source, Step, Test
from loopctl.source.tests.syntax import chain, truth, unquoted, unwrapped

_MODIFIERS = (
    r"(?:\.(?:skip|only|todo|fails|failing|concurrent|sequential|serial|shuffle)"
    r"|\.(?:each|for|skipIf|runIf|todoIf|if)\(\))*\(\)"
)
_TEST = re.compile(rf"(?:t\.)?[xf]?(?:it|test|specify|[a-z]\w*Test){_MODIFIERS}")
_GROUP = re.compile(rf"(?:test\.)?[xf]?(?:describe|context|suite){_MODIFIERS}")
_HOOK = re.compile(r"(?:before|after)(?:Each|All)?\(\)")
_SKIPS = re.compile(r"^x|\.(?:skip|todo|fails|failing)\b")
_FOCUSES = re.compile(r"^f(?:it|describe)|\.only\b")
_PLACEHOLDER = re.compile(r"%[a-zA-Z#$%]|\$[\w.#]+")
_UNFOCUSED = "no longer runs, because of an `.only` elsewhere in its file: remove that"


@dataclass(frozen=True)
class _Scope:
    groups: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    skips: tuple[Skip, ...] = ()
    focused: bool = False
    tables: tuple[SgNode, ...] = ()


def _read(tree: SgNode) -> Source:
    reader = _Reader(tree.text())
    reader.visit(tree, _Scope())
    source = reader.source
    if reader.focused:
        source.tests = [t if t in reader.focused else replace(t, hidden=_UNFOCUSED) for t in source.tests]
    return source


class _Reader:
    def __init__(self, text: str) -> None:
        self.mentions = Counter(re.findall(r"[\w$]+", text))
        self.source = Source()
        self.constants: dict[str, SgNode] = {}
        self.focused: set[Test] = set()

    def visit(self, node: SgNode, scope: _Scope) -> None:
        kind = node.kind()
        if kind == SCRIPT.call:
            self._call(node, scope)
            return
        if kind == "import_statement":
            self._import(script_imports(node))
            return
        if kind in ("variable_declarator", "function_declaration", "method_definition"):
            self._define(node)
            if self._is_unused(node):
                return
        elif kind in ("assignment_expression", "pair"):
            self._export(node)
        children = node.named_children()
        if kind == "if_statement" and truth(node.field("condition"), SCRIPT) is False:
            children = node.field_children("alternative")
        elif kind in SCRIPT.loops:
            scope = replace(scope, tables=(*scope.tables, *node.field_children("right")))
        returned = False
        for child in children:
            if not returned or child.kind() == "function_declaration":
                self.visit(child, scope)
            returned |= child.kind() == "return_statement"
            if child.kind() == "expression_statement" and child.text().startswith(("before", "after")):
                scope = replace(scope, skips=(*scope.skips, *self._hook(parts(child)[0])))

    def _hook(self, node: SgNode) -> tuple[Skip, ...]:
        """Note a call such as `beforeEach`, and return what it skips."""
        name, arguments, _ = chain(node, SCRIPT)
        if not (_HOOK.fullmatch(name) and arguments[0]):
            return ()
        self.source.hooks.append(body := read_body(arguments[0][-1], SCRIPT))
        return body.skips

    def _define(self, node: SgNode) -> None:
        name, value = node.field("name"), node.field("value") or node
        if not name:
            return
        callee, arguments, _ = chain(value, SCRIPT)
        if callee == "require()" and arguments[0]:
            found = required(unquoted(arguments[0][0]), name)
            self._import([each._replace(name=each.name or "default") for each in found])
        else:
            self.constants[name.text()] = unwrapped(value)
            self.source.definitions[name.text()] = read_body(value, SCRIPT)

    def _is_unused(self, node: SgNode) -> bool:
        """Tell whether it is a function that nothing calls, and that therefore declares no tests."""
        if node.kind() == "method_definition" or (node.field("value") or node).kind() not in SCRIPT.functions:
            return False
        exported = any(outer.kind() == "export_statement" for outer in node.ancestors())
        return not exported and self.mentions[field_text(node, "name")] == 1

    def _export(self, node: SgNode) -> None:
        """Note a function that is exported as in `exports.check = () => {}`, or `{ check: () => {} }`."""
        value = node.field("right") or node.field("value")
        if value and value.kind() in SCRIPT.functions:
            name = (field_text(node, "left") or field_text(node, "key")).rpartition(".")[2]
            self.source.definitions.setdefault(name, read_body(value, SCRIPT))

    def _import(self, found: list[Imported]) -> None:
        for each in found:
            # A module that exports one function is taken to call it what its importer does.
            name = each.alias if each.name == "default" else each.name
            self.source.imports[each.local] = (each.module, name)

    def _call(self, node: SgNode, scope: _Scope) -> None:
        name, arguments, start = chain(node, SCRIPT)
        chosen = self.constants.get(start.text(), unwrapped(start))
        skips: list[Skip] = []
        name = self._unaliased(name, chosen)
        is_indirect = chosen.kind() in ("ternary_expression", "member_expression")
        if is_indirect and (runner := re.search(r"\b(?:it|test|describe)\b(?!\()", chosen.text())):
            # As in `(online ? it : it.skip)(...)`, or a name for that.
            name = re.sub(r"^[\w$?]+", runner[0], name)
            if ".skip" in chosen.text():
                skips.append(Skip(f"{runner[0]}.skip", chosen.kind() == "member_expression"))
        given = arguments[-1] if arguments else []
        group = _GROUP.fullmatch(name)
        code = next((a for a in given[1:] if a.kind() in SCRIPT.functions), None)
        custom = re.match(r"\w+Test\b", name) and not (code and given[0].kind() in SCRIPT.strings)
        if not given or custom or not (group or _TEST.fullmatch(name)):
            if name.endswith((".forEach()", ".map()")):
                scope = replace(scope, tables=(*scope.tables, start))
            for child in (start, *(argument for each in arguments for argument in each)):
                self.visit(child, scope)
            return
        links = dict(zip(re.findall(r"(\w*)\(\)", name), arguments, strict=False))
        table = [*links.get("each", []), *links.get("for", [])][:1]
        title, pattern = _title(given[0], formatted=bool(table))
        options = {
            field_text(pair, "key").strip("'\""): truth(pair.field("value"), SCRIPT)
            for argument in given[1:]
            if argument.kind() == "object"
            for pair in parts(argument)
        }
        inner = _Scope(
            (*scope.groups, title),
            (*scope.patterns, pattern),
            (*scope.skips, *skips, *_skips(name, links, options)),
            scope.focused or bool(_FOCUSES.search(name) or options.get("only")),
            (*scope.tables, *table),
        )
        if not group:
            self._test(node, code, given, inner)
        elif code:
            self.visit(code, inner)

    def _unaliased(self, name: str, value: SgNode) -> str:
        """Undo a renaming, as by `import { it as scenario }` or `const withDb = test.extend({})`."""
        first = re.split(r"[.(]", name)[0]
        original = self.source.imports.get(first, ("", ""))[1]
        if value.kind() == SCRIPT.call and first in self.constants:
            owner, extended, _ = chain(value, SCRIPT)[0].partition(".extend()")
            original = self.source.imports.get(owner, ("", owner))[1] if extended else ""
        return original + name[len(first) :] if original in ("it", "test", "describe") else name

    def _test(self, node: SgNode, code: SgNode | None, given: Sequence[SgNode], scope: _Scope) -> None:
        code = code or next((a for a in given[1:] if a.kind() not in ("object", "number")), None)
        if not code and given[0].kind() in ("spread_element", *SCRIPT.functions):
            code = given[0]
        body = read_body(code, SCRIPT, scope.tables) if code else Body(skips=(Skip("no function", True),))
        if code and code.kind() in (
            "identifier",
            "member_expression",
            "subscript_expression",
            "spread_element",
        ):
            body = replace(body, steps=(Step(code.text()),))
        pattern = SCRIPT.separator.join(scope.patterns)
        test = Test(
            scope.groups[:-1],
            scope.groups[-1],
            node.range().start.line + 1,
            body,
            skips=(*scope.skips, *body.skips),
            pattern=pattern if "\0" in pattern else "",
            last_line=node.range().end.line + 1,
        )
        self.source.tests.append(test)
        if scope.focused:
            self.focused.add(test)


def _skips(name: str, links: dict[str, list[SgNode]], options: dict[str, bool | None]) -> Iterator[Skip]:
    if _SKIPS.search(name):
        yield Skip(name.replace("()", ""), certain=True)
    for word, skips_when in (("skipIf", True), ("todoIf", True), ("runIf", False), ("if", False)):
        for condition in links.get(word, [])[:1]:
            if (known := truth(condition, SCRIPT)) in (None, skips_when):
                yield Skip(word, certain=known is not None)
    for word in ("skip", "todo", "fails", "expectFailure"):
        if options.get(word, False) is not False:
            yield Skip(word, certain=bool(options[word]))


def _title(node: SgNode, *, formatted: bool) -> tuple[str, str]:
    """Return a title as it is written, and with a NUL for each part that is worked out as it runs."""
    if node.kind() not in SCRIPT.strings:
        return " ".join(node.text().split())[:80], "\0"
    title = blanked = unquoted(node)
    for part in parts(node):
        if part.kind() == SCRIPT.interpolation:
            blanked = blanked.replace(part.text(), "\0")
    blanked = re.sub(r"\\(?:u\{\w+\}|u\w{4}|x\w\w|[nrt0])", "\0", blanked)
    return title, _PLACEHOLDER.sub("\0", blanked) if formatted else blanked


def _module_files(path: str, module: str) -> Iterator[str]:
    if module.startswith("."):
        yield (stem := posixpath.normpath(posixpath.join(posixpath.dirname(path), module)))
        for base in (stem, posixpath.splitext(stem)[0], f"{stem}/index"):
            yield from (base + suffix for suffix in SCRIPTS)


SCRIPT = Forms(
    grammars={suffix[1:]: BY_EXTENSION[suffix[1:]] for suffix in SCRIPTS},
    read=_read,
    test_file=re.compile(r"(?:^|[/._-])(?:test|spec)\.\w+$|(?:^|/)(?:(?:__tests__|tests?|spec)/|test-)"),
    separator=" > ",
    has_subtests=True,
    assertion=re.compile(
        r"(?:^|\.)expect(?:TypeOf|\.soft|\.poll|\.element)?\(\)\.(?!(?:not\.)?to[A-Z]\w*$)"
        r"|(?<!^console\.)(?:^|(?<=\.))assert\w*(?:\.\w+)*\(\)$|\.should[.(]|\)\.expect\(\)|^expect[A-Z]\w*\(\)$"
        r"|^(?:\w+\.)*to(?:Be|Equal|StrictEqual|Throw|Match|Contain|Have)\w*\(\)$"
        r"|^(?:expect\.)?(?:fail|unreachable)\(\)$"
        r"|^(?:t\.)?(?:ok|equal|throws|rejects|(?:not)?(?:[dD]eep|[sS]trict)+Equal)\(\)$"
        r"|^t\.(?:is|not|true|false|truthy|falsy|same|strictSame|notOk|match|error|fail|throwsAsync)\(\)$"
    ),
    truth_assertion=re.compile(
        r"(?:^|\.)(?:assert|ok|isTrue|toBeTruthy|toBeDefined)\(\)$|\.be\.(?:true|ok)$"
    ),
    skip=re.compile(r"^(?:(?:this|t|ctx|context|test)\.(?:skip|todo)|skip|pending)\(\)$"),
    conditional_skip=re.compile(r"^t\.test\.(?:skip|todo)\(\)$"),
    swallower=re.compile(r"^catch"),
    noise=re.compile(r"expect|assert|should|to|be|not|ok|t|done|to(?:Be|Equal|StrictEqual)\w*|\w*[eE]qual"),
    call="call_expression",
    member=("member_expression", "object", "property"),
    functions=kinds("arrow_function function_expression function_declaration method_definition"),
    blocks=kinds("statement_block"),
    loops=kinds("for_statement for_in_statement while_statement"),
    handler="catch_clause",
    throw="throw_statement",
    strings=kinds("string template_string"),
    interpolation="template_substitution",
    literals=kinds("number true false null undefined regex"),
    sequences=kinds("array object"),
    empty_is_false=False,
    bindings={"variable_declarator": "name", "for_in_statement": "left", "formal_parameters": ""},
    module_files=_module_files,
)
