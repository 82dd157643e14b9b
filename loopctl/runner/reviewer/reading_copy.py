"""The throwaway folder in which a read-only agent works."""

import contextlib
import re
import tempfile
from collections.abc import Generator
from pathlib import Path

from loopctl.judge.review_answers import defused
from loopctl.review.diffs import Diff
from loopctl.secrets.files import holds_credentials
from loopctl.workspace.git import try_git
from loopctl.workspace.git_trees import EXECUTABLE, REGULAR

# Agent programs obey these, and the author may have written them.
_INSTRUCTIONS = re.compile(
    r"\.(claude|codex|gemini|opencode|agents)|(AGENTS(\.override)?|CLAUDE(\.local)?|GEMINI|CONTEXT)\.md"
    r"|opencode\.jsonc?|\.mcp\.json|\.loopctl\.toml|\.git",
    re.IGNORECASE,
)


def instructs_agents(name: str) -> bool:
    return bool(_INSTRUCTIONS.fullmatch(name))


@contextlib.contextmanager
def reading_copy(diff: Diff) -> Generator[Path]:
    """Yield a folder with the files of the diff's newer side, less the private ones, links and history."""
    with tempfile.TemporaryDirectory(prefix="loopctl-reading-", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch).resolve()
        # So that no program takes a repository further up for the project.
        try_git(copy, "init", "--quiet", "--template=")
        for path, entry in diff.files.items():
            is_gone = path in diff.changes and not diff.changes[path].after
            if is_gone or path in diff.withheld or entry.mode not in (REGULAR, EXECUTABLE):
                continue
            data, parts = diff.read(entry.blob), path.split("/")
            if data is None or holds_credentials(path, data) or ".." in parts:
                continue
            file = copy.joinpath(*(part + ".quoted" * instructs_agents(part) for part in parts))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(defused(data))
            file.chmod(0o700 if entry.mode == EXECUTABLE else 0o600)
        yield copy
