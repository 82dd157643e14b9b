"""Runs the project's own vue-tsc, which is tsc with a reader for .vue files."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from loopctl.model.findings import Finding
from loopctl.model.scope import Scope
from loopctl.source import tsconfig
from loopctl.source.languages import SCRIPTS
from loopctl.toolkit import node_packages
from loopctl.toolkit.checker import Checker, CheckerError, Server, node
from loopctl.toolkit.file_owners import Claimant, share_out
from loopctl.toolkit.folders import one_per_folder, owner
from loopctl.toolkit.tool import CheckerSpec
from loopctl.tools.typescript import tsc
from loopctl.tools.typescript.checker import TypeScript, find_builds, manifests_in
from loopctl.tools.typescript.servers import TsServer
from loopctl.tools.typescript.tsc import Build, Compiler
from loopctl.workspace.tree import Tree

_NAME = "vue-tsc"
_SUFFIXES = (*SCRIPTS, ".vue")
_PLUGIN = "loopctl-vue"


def _set_up(folder: Path) -> str:
    is_chosen = (folder / tsconfig.NAME).is_file() and _NAME in node_packages.declared(folder)
    return tsconfig.NAME if is_chosen else ""


def _find(scope: Scope, paths: Sequence[str]) -> list[Checker]:
    root, chosen = Path(scope.root), None if _NAME in scope.checkers else scope.set_up.get(_NAME, {})
    sources = one_per_folder(path for path in paths if path.endswith(_SUFFIXES))
    checkers: dict[str, Claimant] = {}
    for home, build in find_builds(
        scope, _NAME, sources, lambda f: chosen is None or owner(f"{f}/-", chosen) is not None
    ).items():
        checkers[home] = _VueTsc(root, _compiler(root / home, root), build, manifests_in(root, paths))
    return share_out(checkers)


def _compiler(folder: Path, root: Path) -> Compiler:
    package, base = node_packages.installed(folder, _NAME), tsc.find_compiler(folder)
    if not package or not base:
        raise node_packages.not_installed(_NAME, "typescript" if package else _NAME, folder, root)
    node_packages.require(_NAME, folder, root, "^vue$")
    version = str(node_packages.manifest_of(folder, _NAME).get("version", ""))
    return replace(
        base, source=_NAME, program=_NAME, version=version, command=(node(), str(package / "bin/vue-tsc.js"))
    )


@dataclass(frozen=True)
class _VueTsc(TypeScript):
    source = _NAME
    title = _NAME
    suffixes = (*_SUFFIXES, ".json")

    def serve(self, tree: Tree, timeout: float) -> Server:
        if not self.compiler.tsserver:
            raise CheckerError(f"{_NAME} has no server with this TypeScript. It runs when the response ends.")
        return _VueServer(self.compiler, self.build, self.root, timeout)


class _VueServer(TsServer):
    """tsserver with Vue's reader. It gives feedback after edits, and the command gives every verdict."""

    extra_suffixes = (".vue",)

    def __init__(self, compiler: Compiler, build: Build, root: Path, timeout: float) -> None:
        # tsserver loads a plugin only as a package.
        self._home = tempfile.TemporaryDirectory(prefix="loopctl-")
        entry = Path(self._home.name, "node_modules", _PLUGIN, "index.js")
        entry.parent.mkdir(parents=True)
        plugin, program = (
            json.dumps(str(Path(__file__).with_name("plugin.cjs"))),
            json.dumps(compiler.command[-1]),
        )
        entry.write_text(f"module.exports = require({plugin})({program});\n")
        options = ["--globalPlugins", _PLUGIN, "--pluginProbeLocations", self._home.name]
        super().__init__(compiler, build, root, timeout, options)

    def files(self) -> Sequence[str]:
        files = super().files()
        try:
            self._request("hasVuePlugin")
        except CheckerError as error:
            raise CheckerError(
                f"this {_NAME} cannot be kept warm. It runs when the response ends."
            ) from error
        return files

    def matches_command(self, found: Sequence[Finding]) -> bool:
        return False

    def close(self) -> None:
        super().close()
        self._home.cleanup()


CHECKER = CheckerSpec(
    name=_NAME,
    title="Vue",
    suffixes=_SUFFIXES,
    find=_find,
    settings=(tsconfig.NAME,),
    set_up=_set_up,
    replaces=("typescript",),
    stops_at_errors=True,
)
