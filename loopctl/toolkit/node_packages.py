"""What a package.json asks for, and whether that is installed."""

import os
import re
from pathlib import Path

from loopctl.toolkit.checker import NotInstalledError, node, relative
from loopctl.toolkit.folders import up_to_the_repository
from loopctl.workspace.json_values import Table, strings, table
from loopctl.workspace.jsonc import read_leniently

MANIFEST = "package.json"
_MANAGERS = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}


def declared(folder: Path) -> set[str]:
    """Return the dependencies of the packages in and around the folder."""
    manifests = (read_leniently(place / MANIFEST) for place in up_to_the_repository(folder))
    return {
        name for each in manifests for name in table(each, "dependencies") | table(each, "devDependencies")
    }


def scripts(folder: Path) -> str:
    """Return the scripts of the folder's package, one to a line."""
    return "\n".join(strings(list(table(read_leniently(folder / MANIFEST), "scripts").values())))


def installed(folder: Path, name: str) -> Path | None:
    """Return the folder of the package that Node would load from here."""
    homes = (place / "node_modules" / name for place in (folder, *folder.parents))
    return next((home.resolve() for home in homes if (home / MANIFEST).is_file()), None)


def manifest_of(folder: Path, name: str) -> Table:
    """Return the package.json of an installed package, or nothing."""
    return read_leniently(home / MANIFEST) if (home := installed(folder, name)) else {}


def search_path(folder: Path, shell_path: str) -> str:
    """Return the PATH of a package's scripts. loopctl's own Node comes last, for a machine that has none."""
    own = (str(place / "node_modules/.bin") for place in (folder, *folder.parents))
    return os.pathsep.join([*own, shell_path, os.path.dirname(node())])


def require(tool: str, folder: Path, root: Path, needs: str) -> None:
    """Raise NotInstalledError if a dependency whose name matches `needs` is declared and not installed."""
    wanted = sorted((name for name in declared(folder) if re.search(needs, name)), key=lambda n: (len(n), n))
    if absent := next((name for name in wanted if not installed(folder, name)), None):
        raise not_installed(tool, absent, folder, root)


def not_installed(tool: str, absent: str, folder: Path, root: Path) -> NotInstalledError:
    """Word the fault of a tool that lacks the package `absent`, with the project's own installer."""
    places, home = list(up_to_the_repository(folder)), "" if folder == root else relative(folder, root)
    what = absent if absent == tool else f"{absent}, which {tool} needs,"
    cause = f"{what} is not installed{f' for {home}' if home else ''}"
    if any((place / ".pnp.cjs").exists() for place in places):
        return NotInstalledError(
            f"{cause} in a node_modules. With Yarn Plug'n'Play, use --check 'yarn {tool}'."
        )
    managers = (name for place in places for file, name in _MANAGERS.items() if (place / file).exists())
    otherwise = f" there, or give --exclude {home}/" if home else ""
    return NotInstalledError(f"{cause}. Run `{next(managers, 'npm')} install`{otherwise}.")
