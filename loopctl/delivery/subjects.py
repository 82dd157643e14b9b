"""Gives a commit's subject the form that the repository uses."""

import functools
import re
import textwrap
from pathlib import Path

from rich.cells import cell_len, chop_cells

from loopctl.workspace.git import try_git
from loopctl.workspace.head import Move, head_of, reflog

_COLUMNS = 72
_RECENT = 20
_CONVENTIONAL = re.compile(r"(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([^)]*\))?!?: ")
_TYPES = {
    "chore": r"take back|commit work|bump|upgrade",
    "fix": r"fix|repair|correct|resolve",
    "test": r"test|(add|write) (\w+ )?tests?",
    "docs": r"document|(write|update) (the )?(\S+\.md|docs|readme)",
    "refactor": r"refactor|rename|move|extract|split|simplify",
}


def uses_conventional_commits(root: Path) -> bool:
    """Tell whether most of the recent commits do, leaving aside loopctl's own."""
    moves = reflog(root)
    if not moves or moves[-1].new != head_of(root):
        return _is_conventional.__wrapped__(root, None)
    return _is_conventional(root, next((move for move in reversed(moves) if not move.is_by_loopctl), None))


@functools.lru_cache(maxsize=1)
def _is_conventional(root: Path, _last_move_by_others: Move | None) -> bool:
    options = ("--no-merges", "--no-show-signature", "--invert-grep", "--grep=^Loop: .*, iteration ")
    log = try_git(root, "log", f"-{_RECENT}", "--format=%s", *options)
    subjects = log.stdout.decode(errors="replace").splitlines()
    return 2 * sum(bool(_CONVENTIONAL.match(subject)) for subject in subjects) >= max(1, len(subjects))


def styled(message: str, template: str, *, is_conventional: bool) -> str:
    """Return the message with its subject in the template's form, or the history's, and within 72 columns."""
    task, _, body = message.partition("\n")
    guesses = (kind for kind, words in _TYPES.items() if re.match(rf"(?i)(\S*\d\S* )?({words})\b", task))
    kind = given[1] if (given := _CONVENTIONAL.match(task)) else next(guesses, "feat")
    subject = task
    if template:
        subject = re.sub(r"\{(task|type)\}", lambda field: task if field[1] == "task" else kind, template)
    elif is_conventional and not given:
        # The usual linter wants no capital, no full stop, and no long line in the body.
        subject = f"{kind}: " + re.sub(r"^\w+", _without_a_capital, task).rstrip(".")
    if is_conventional:
        body = "\n".join(textwrap.fill(line, _COLUMNS, subsequent_indent="  ") for line in body.split("\n"))
    if cell_len(subject) > _COLUMNS:
        # Hooks that count bytes take the ellipsis for three.
        subject = chop_cells(subject, _COLUMNS - 3)[0].rstrip() + "…"
    return f"{subject}\n{body}"


def _without_a_capital(word: re.Match[str]) -> str:
    is_a_name = any(letter.isupper() for letter in word[0][1:])
    return f"`{word[0]}`" if is_a_name else word[0].lower()
