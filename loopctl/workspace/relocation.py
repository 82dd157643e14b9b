"""Turns the paths that lead into a project into those of its copy."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

ORIGIN = "LOOPCTL_ORIGIN"
"""In a worktree, this variable names the project that it was made from."""
_REST = r"""(?:\\ |[^\s:;,'"`&|()<>])*"""
_HOME = r"~|\$HOME|\$\{HOME\}"


@dataclass(frozen=True)
class Relocation:
    origin: Path
    copy: Path

    def path(self, path: Path) -> Path:
        """Return the copy's path for a real one. Programs that the copy lacks are used where they are."""
        if not path.is_relative_to(self.origin):
            return path
        moved = self.copy / path.relative_to(self.origin)
        is_program = path.name == "bin" or (os.path.isfile(path) and os.access(path, os.X_OK))
        return path if is_program and not os.path.lexists(moved) else moved

    def text(self, text: str) -> str:
        """Replace the project's real path."""

        def moved(found: re.Match[str]) -> str:
            stays = self.path(path := Path(found[0])) == path
            return found[0] if stays else f"{self.copy}{found[1]}"

        origin = re.escape(str(self.origin))
        return re.sub(rf"(?<![\w.-]){origin}(?![\w.+@~-])((?:/{_REST})?)", moved, text)

    def command(self, line: str) -> str:
        """Replace the project's path in a shell line, also where it goes through `~` or a link."""

        def moved(found: re.Match[str]) -> str:
            path = Path(re.sub(f"^(?:{_HOME})", lambda _: str(Path.home()), found[0]).replace("\\ ", " "))
            tops = (top for top in (path, *path.parents) if os.path.realpath(top) == str(self.origin))
            if not (top := next(tops, None)):
                return found[0]
            place = str(self.path(self.origin / path.relative_to(top))) + "/" * found[0].endswith("/")
            return place.replace(" ", "\\ ") if "\\ " in found[0] else place

        return re.sub(rf"(?<![\w./}})-])(?:{_HOME})?/{_REST}", moved, self.text(line))

    def link(self, source: Path, target: Path) -> None:
        """Make a link like `source`, which leads into the copy if that one leads into the project."""
        target.symlink_to(self.path(Path(os.path.realpath(source))))
