"""Walks ast-grep's bash syntax tree, and lists the simple commands that a command line runs."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ast_grep_py import SgNode, SgRoot

from loopctl.shell import documents
from loopctl.shell.syntax import Assignment, Command, Construct, Part, Redirection, Script, Word, Wrapper
from loopctl.shell.words import parts_of
from loopctl.shell.wrappers import peel, run_by_find, script_of

_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", "&": "&"}
_SIMPLE = {"command", "declaration_command", "unset_command", "variable_assignments"}
_CONSTRUCTS: dict[str, Construct] = {
    "subshell": "subshell",
    "command_substitution": "substitution",
    "process_substitution": "substitution",
    "for_statement": "loop",
    "c_style_for_statement": "loop",
    "while_statement": "loop",
    "function_definition": "function",
    "if_statement": "branch",
    "case_statement": "branch",
}
_APART = ("subshell", "substitution", "script", "function")
_DEEPEST_SCRIPT = 8


def parse(source: str) -> Script:
    """List the commands of a command line. What makes no sense is left out, and the result says so."""
    output = _Output()
    try:
        _Parser(output).read(source, Command())
    except RecursionError:
        output.understood = False
    return Script(tuple(output.commands), output.understood)


@dataclass
class _Output:
    commands: list[Command] = field(default_factory=list[Command])
    understood: bool = True
    shells: Iterator[int] = field(default_factory=itertools.count)


class _Parser:
    """Reads one text. A `place` is a command without words, which holds what the surroundings pass down.

    Each visit returns the commands at its own level: those in substitutions go only to the output.
    """

    def __init__(self, output: _Output) -> None:
        self._output = output
        self._source, self._documents = "", list[documents.Document]()

    def read(self, source: str, place: Command) -> list[Command]:
        # The parser takes neither lone surrogates nor NUL.
        source = source.encode(errors="replace").decode().replace("\0", "")
        root, self._source, self._documents = documents.lift(source)
        if "\n\\" in source and root.find(kind="word", regex="\n"):
            # The grammar joins a line such as `\rm x` to the one before it.
            root, self._source, self._documents = documents.lift(re.sub(r"\n\\(?=\w)", "\n", source))
        if root.kind() == "ERROR" or root.find(kind="ERROR"):
            self._output.understood = False
        return self._visit(root, place)

    def _visit(self, node: SgNode, place: Command, extra: Sequence[SgNode] = ()) -> list[Command]:
        """List a node's commands. `extra` is the last one's redirections, which the grammar sets apart."""
        kind, children = node.kind(), node.children()
        if kind == "redirected_statement" and not children[0].kind().endswith("_redirect"):
            return self._visit(children[0], place, [*children[1:], *extra])
        if kind in _SIMPLE or kind == "redirected_statement":
            return self._simple([*children, *extra], place)
        if kind in ("variable_assignment", "file_redirect"):
            return self._simple([node, *extra], place)
        if kind == "negated_command":
            return self._visit(children[-1], replace(place, negated=True), extra)
        if extra and kind not in ("list", "pipeline"):
            self._simple(extra, place)
            extra = ()
        if construct := _CONSTRUCTS.get(kind):
            place = self._enter(place, construct)
        if kind == "for_statement" and (variable := node.field("variable")):
            values = self._words(node.field_children("value"), place) or [Word((Part("unknown", "$@"),))]
            self._emit(replace(place, assignments=(Assignment(variable.text(), tuple(values)),)))
            children = children[-1:]
        return self._sequence(children, place, extra, is_pipeline=kind == "pipeline")

    def _sequence(
        self, children: list[SgNode], place: Command, extra: Sequence[SgNode], *, is_pipeline: bool
    ) -> list[Command]:
        found: list[Command] = []
        previous: list[Command] = []
        operator, is_condition = "", False
        for number, child in enumerate(children, 1):
            kind = child.kind()
            if not child.is_named():
                operator = _OPERATORS.get(kind, operator)
                is_condition = kind in ("if", "elif", "while", "until") or (is_condition and kind != "then")
                if previous and kind in _OPERATORS:
                    previous[-1].after = operator
                continue
            inner = replace(place, before=operator or ";") if previous else place
            if is_condition and kind != "do_group":
                inner = self._enter(inner, "condition")
            if is_pipeline:
                shells = (*place.shells, next(self._output.shells))
                inner = replace(inner, shells=shells, piped_from=tuple(previous) or place.piped_from)
            if commands := self._visit(child, inner, extra if number == len(children) else ()):
                if previous:
                    previous[-1].after = inner.before
                found += commands
                previous, operator = commands, ""
        return found

    def _enter(self, place: Command, construct: Construct) -> Command:
        shells = (*place.shells, next(self._output.shells)) if construct in _APART else place.shells
        return replace(place, within=(*place.within, construct), shells=shells)

    def _simple(self, nodes: Sequence[SgNode], place: Command) -> list[Command]:
        arguments: list[SgNode] = []
        assignments, redirections, nested = list(place.assignments), list[Redirection](), list[Command]()
        for node in nodes:
            kind, children = node.kind(), node.children()
            if kind == "variable_assignment":
                value = children[2].children()[1:-1] if children[-1].kind() == "array" else children[2:]
                values = self._words(value, place) or [Word.literal("")]
                assignments.append(Assignment(children[0].text(), tuple(values)))
            elif kind == "file_redirect":
                descriptor = children.pop(0).text() if children[0].kind() == "file_descriptor" else ""
                # The grammar takes the arguments that follow a redirection for more targets.
                groups = [] if children[0].text().endswith("-") else self._adjacent(children[1:])[:1]
                arguments += children[1 + sum(map(len, groups)) :]
                redirections += [self._redirection(descriptor, children[0], each, place) for each in groups]
            elif kind in ("subshell", "ERROR"):
                nested += self._visit(node, place)
            elif kind != "comment":
                arguments.append(node)
        words = tuple(self._words(arguments, place))
        place = replace(place, assignments=tuple(assignments), redirections=tuple(redirections))
        return nested + self._run(replace(place, words=words))

    def _redirection(
        self, descriptor: str, operator: SgNode, nodes: list[SgNode], place: Command
    ) -> Redirection:
        target = self._words(nodes, place)[0]
        numbered = {f"d{number}": document for number, document in enumerate(self._documents)}
        if descriptor == documents.DOCUMENT and target.text in numbered:
            return Redirection("<<", self._document(numbered[target.text], place))
        if descriptor == documents.STRING:
            return Redirection("<<<", target)
        return Redirection(operator.text(), target)

    def _document(self, document: documents.Document, place: Command) -> Word:
        text = re.sub(r"\\[$`\\]", "", document.text)
        if not document.expands or not re.search(r"[$`]", text):
            return Word.literal(document.text)
        scripts: list[str] = re.findall(r"`([^`]*)`", text)
        if "$(" in text:
            root = SgRoot(f": <<END_OF_IT\n.{text}\nEND_OF_IT\n", "bash").root()
            outermost = root.find_all(kind="command_substitution", inside={"kind": "heredoc_body"})
            scripts += [node.text().strip()[2:-1] for node in outermost]
        inner = self._enter(Command(within=place.within, shells=place.shells), "substitution")
        commands = [command for script in scripts for command in _Parser(self._output).read(script, inner)]
        return Word((Part("unknown", document.text, True, commands=tuple(commands)),))

    def _run(self, command: Command) -> list[Command]:
        command = peel(command)
        script = script_of(command)
        # With nothing but an expansion to go by, the shell itself is all that is known to run.
        if script is None or (script is not command.document and _is_opaque(script)):
            found = self._emit(command)
            for inner in run_by_find(command):
                self._run(inner)
            return found
        if len(command.wrappers) >= _DEEPEST_SCRIPT:
            self._output.understood = False
            return self._emit(command)
        if any(each.writes for each in command.redirections):
            self._emit(replace(command, words=(), assignments=()))
        wrappers = (*command.wrappers, Wrapper(command.name, command.words[1:]))
        place = replace(command, words=(), redirections=(), wrappers=wrappers)
        inner = self._enter(place, "script")
        if command.name == "eval":
            inner.shells = place.shells
        return _Parser(self._output).read(script.text, inner)

    def _emit(self, command: Command) -> list[Command]:
        self._output.commands.append(command)
        return [command]

    def _words(self, nodes: Sequence[SgNode], place: Command) -> list[Word]:
        def substitute(node: SgNode) -> tuple[Command, ...]:
            inner = Command(within=place.within, shells=place.shells, piped_from=place.piped_from)
            return tuple(self._visit(node, inner))

        return [
            Word(
                tuple(part for node in group for part in parts_of(node, substitute)) or Word.literal("").parts
            )
            for group in self._adjacent(nodes)
        ]

    def _adjacent(self, nodes: Sequence[SgNode]) -> list[list[SgNode]]:
        """Group the nodes by word, since the grammar splits some, such as one that spans two lines."""
        groups: list[list[SgNode]] = []
        end = 0
        for node in nodes:
            span = node.range()
            if groups and self._source[end : span.start.index] in ("", "\\\n"):
                groups[-1].append(node)
            else:
                groups.append([node])
            end = span.end.index
        return groups


def _is_opaque(word: Word) -> bool:
    return not any(part.kind == "text" and part.text.strip() for part in word.parts)
