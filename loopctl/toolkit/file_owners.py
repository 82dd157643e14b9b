"""Where the settings of several packages take in one file, only one of them reports on it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured
from loopctl.toolkit.checker import Checker, Deferring, Server
from loopctl.workspace.paths import folders_above
from loopctl.workspace.tree import Changes, Tree


class Claimant(Checker, Protocol):
    def claims(self, home: str, timeout: float) -> Callable[[str], bool]:
        """Tell the files that it wants to report on, as the checker of the folder `home`."""
        ...


def share_out(claimants: dict[str, Claimant]) -> list[Checker]:
    """Make checkers that report on no file twice. The claimants are keyed by their settings' folder."""
    rivals = tuple(sorted(claimants.items(), key=lambda pair: pair[0]))
    return [Share(home, rivals) for home, _ in rivals]


@dataclass(frozen=True)
class Share:
    home: str
    rivals: tuple[tuple[str, Claimant], ...]

    def __hash__(self) -> int:
        # It is a key for every file that waits to be checked, and the rivals are many.
        return hash(self.home)

    @property
    def whole(self) -> Claimant:
        return next(checker for home, checker in self.rivals if home == self.home)

    @property
    def source(self) -> str:
        return self.whole.source

    @property
    def suffixes(self) -> tuple[str, ...]:
        return self.whole.suffixes

    def describe(self) -> str:
        return self.whole.describe()

    def by_hand(self, folder: Path) -> str:
        return self.whole.by_hand(folder)

    def overlooks(self, paths: Sequence[str], timeout: float) -> bool:
        return self.whole.overlooks(paths, timeout)

    def dependencies(self, tree: Tree) -> list[Path]:
        return self.whole.dependencies(tree)

    def run(self, paths: Sequence[str], timeout: float) -> Measured:
        result = self.whole.run(paths, timeout)
        seen = {*(result.checked or ()), *result.blind, *(finding.path for finding in result.findings)}
        ours = set(self.ours(seen, timeout))
        return result.but(
            findings=tuple(finding for finding in result.findings if finding.path in ours),
            blind=tuple(path for path in result.blind if path in ours),
            checked=tuple(path for path in result.checked or () if path in ours),
        )

    def serve(self, tree: Tree, timeout: float) -> Server:
        server = self.whole.serve(tree, timeout)
        return _SharedServer(self, server, timeout) if len(self.rivals) > 1 else server

    def ours(self, paths: Iterable[str], timeout: float) -> list[str]:
        """Keep its own paths. A file goes to the nearest claimant above it, and else to the first."""
        checkers = dict(self.rivals)

        @cache
        def claims(home: str) -> Callable[[str], bool]:
            return checkers[home].claims(home, timeout)

        def is_ours(path: str) -> bool:
            for home in (*(folder for folder in folders_above(path) if folder in checkers), *checkers):
                if home == self.home or claims(home)(path):
                    return home == self.home
            return False

        return [path for path in paths if not path or is_ours(path)]


class _SharedServer:
    def __init__(self, share: Share, server: Server, timeout: float) -> None:
        self._share, self._server, self._timeout = share, server, timeout
        self._files: tuple[Sequence[str], list[str]] | None = None
        self._has_changed = False

    def sync(self, changes: Changes) -> None:
        self._has_changed = True
        self._server.sync(changes)

    def files(self) -> Sequence[str]:
        whole = self._server.files()
        if self._files is None or self._files[0] != whole:
            self._files = (whole, self._share.ours(whole, self._timeout))
        return self._files[1]

    def diagnose(self, path: str) -> Measured:
        return self._server.diagnose(path)

    def glance(self, path: str) -> Measured:
        return self._server.glance(path) if isinstance(self._server, Deferring) else self.diagnose(path)

    def work_ahead(self) -> bool:
        return isinstance(self._server, Deferring) and self._server.work_ahead()

    def matches_command(self, found: Sequence[Finding]) -> bool:
        if self._has_changed:
            # An edit can make a rival import one of the files.
            self._files, self._has_changed = None, False
        return self._server.matches_command(found)

    def close(self) -> None:
        self._server.close()
