"""What a command line is made of, once it is parsed."""

from dataclasses import dataclass, field
from typing import Literal

Construct = Literal["subshell", "substitution", "script", "loop", "function", "branch", "condition"]


@dataclass(frozen=True)
class Part:
    kind: Literal["text", "variable", "unknown"]
    text: str
    """Without quotes and escapes. An expansion is as it was written."""
    quoted: bool = False
    name: str = ""
    default: str | None = None
    """For a variable: `${name:-default}`. It may name other variables."""
    commands: tuple["Command", ...] = ()
    """What a substitution runs."""


@dataclass(frozen=True)
class Word:
    parts: tuple[Part, ...]

    @staticmethod
    def literal(text: str) -> "Word":
        return Word((Part("text", text, quoted=True),))

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def known(self) -> bool:
        """False if the value depends on a variable or on a command's output."""
        return all(part.kind == "text" for part in self.parts)

    @property
    def commands(self) -> tuple["Command", ...]:
        return tuple(command for part in self.parts for command in part.commands)

    def after(self, length: int) -> "Word":
        """Return the word less its first characters, as for the value in `--flag=value`."""
        parts: list[Part] = []
        for part in self.parts:
            if length <= 0:
                parts.append(part)
            elif length < len(part.text):
                parts.append(Part("text", part.text[length:], part.quoted))
            length -= len(part.text)
        return Word(tuple(parts))


@dataclass(frozen=True)
class Assignment:
    name: str
    values: tuple[Word, ...]
    """One, except for an array or the variable of a `for` loop."""


@dataclass(frozen=True)
class Redirection:
    operator: str
    """As written, less the descriptor. Here-documents have `<<`, and here-strings `<<<`."""
    target: Word
    """The file, or the text of a here-document or here-string."""

    @property
    def writes(self) -> bool:
        if self.operator == ">&":
            return not self.target.text.rstrip("-").isdecimal() and self.target.text != "-"
        return ">" in self.operator


@dataclass(frozen=True)
class Wrapper:
    name: str
    """Such as `sudo`, `uv run`, `python -m`, `find`, `bash` or `eval`."""
    words: tuple[Word, ...] = ()
    """Its own arguments."""
    folder: Word | None = None
    """Where it runs the command, as with `env -C`."""


@dataclass(eq=False)
class Command:
    """A simple command. One with no words only assigns or redirects."""

    words: tuple[Word, ...] = ()
    assignments: tuple[Assignment, ...] = ()
    redirections: tuple[Redirection, ...] = ()
    wrappers: tuple[Wrapper, ...] = ()
    """Outermost first."""
    before: str = ""
    after: str = ""
    """The operators on either side: `&&`, `||`, `|`, `;` (a line break too), `&`, or none."""
    negated: bool = False
    within: tuple[Construct, ...] = ()
    """Outermost first."""
    shells: tuple[int, ...] = ()
    """Numbers the subshells that it runs in, outermost first. A `cd` or an assignment ends with its own."""
    piped_from: tuple["Command", ...] = field(default=(), repr=False)
    """The commands of the pipeline's previous stage."""

    @property
    def name(self) -> str:
        """The program, without its folder."""
        return self.words[0].text.rpartition("/")[2] if self.words else ""

    @property
    def argv(self) -> tuple[str, ...]:
        return (self.name, *(word.text for word in self.words[1:])) if self.words else ()

    @property
    def document(self) -> Word | None:
        """The here-document or here-string on its standard input."""
        documents = [each.target for each in self.redirections if each.operator in ("<<", "<<<")]
        return documents[-1] if documents else None


@dataclass(frozen=True)
class Script:
    commands: tuple[Command, ...]
    """In the order in which they start, so a substitution comes before the command that holds it."""
    understood: bool = True
    """False if some of the text made no sense, and commands may be missing."""
