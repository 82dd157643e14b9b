"""Gives a worktree a Python that imports the worktree's code, and installs nothing into the user's.

An environment inside the project is copied. One outside it gets a layer: an empty environment in the
worktree that sees the outer one's packages. Any other interpreter has its imports redirected.
"""

import json
import os
import shlex
import shutil
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from loopctl.model.scope import Scope
from loopctl.toolkit.copy_variables import redirect_source
from loopctl.toolkit.environments import MANIFESTS, WORKTREE_FOLDER, Interpreter, own_environment
from loopctl.toolkit.folders import is_aside
from loopctl.toolkit.interpreter import find_interpreter, source_folders
from loopctl.workspace import processes
from loopctl.workspace.git import git, split_names
from loopctl.workspace.paths import folders_up_to
from loopctl.workspace.project import users_root
from loopctl.workspace.relocation import Relocation

_MANIFESTS = [f":(glob)**/{name}" for name in MANIFESTS]
_MAKE_LAYER = """
import sys
sys.path = [entry for entry in sys.path if entry]
import json, site, sysconfig, venv
venv.create(sys.argv[1], symlinks=True)
sites = [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE) + site.getsitepackages()
print(json.dumps([sys.prefix, sysconfig.get_path("scripts"), sites]))
"""


@dataclass(frozen=True)
class Python:
    path: str = ""
    """The worktree's counterpart of the project's interpreter, if it needs one."""
    variables: dict[str, str] = field(default_factory=dict[str, str])


def prepare_python(scope: Scope, root: Path, *, adds_source: bool) -> Python:
    """Prepare the worktree at `root`, into which the project's own environments have been copied.

    With `adds_source`, a project that has its own environment can be imported without being installed.
    """
    origin, found = Path(scope.root), find_interpreter(scope)
    move, outer = Relocation(origin, root), Path(found.path).parent.parent
    paths = {name: value for name, value in os.environ.items() if name.endswith("PATH")}
    variables = {name: new for name, value in paths.items() if (new := move.command(value)) != value}
    packages = set(map(os.path.dirname, split_names(git(root, "ls-files", "-z", *_MANIFESTS))))
    is_named = found.is_own or scope.python or _is_active()
    if not (is_named or packages or source_folders(found.path, origin)):
        return Python(variables=variables)
    imports = [_write_redirect(scope, found, root, packages)]
    if adds_source and (found.is_own or outer.is_relative_to(origin)):
        imports.append(str(root / "src" if (root / "src").is_dir() else root))
    imports += filter(None, (paths | variables).get("PYTHONPATH", "").split(os.pathsep))
    own = (entry for entry in dict.fromkeys(imports) if entry != str(redirect_file(origin)))
    variables["PYTHONPATH"] = os.pathsep.join(own)
    prefix = move.path(outer)
    if prefix == outer or prefix.is_symlink() or not (prefix / "pyvenv.cfg").is_file():
        prefix = root / WORKTREE_FOLDER / "environment" if os.path.lexists(prefix) else prefix
        if not _make_layer(found.path, origin / scope.folder, prefix, move):
            return Python(variables=variables)
    if os.path.isabs(os.environ.get("UV_PROJECT_ENVIRONMENT", "")):
        variables["UV_PROJECT_ENVIRONMENT"] = str(prefix)
    search = (paths | variables).get("PATH", os.defpath).split(os.pathsep)
    # What comes before every interpreter on PATH still comes first.
    first = os.path.dirname(shutil.which("python3", path=os.pathsep.join(search)) or "")
    place = search.index(first) if first in search and not found.is_own else 0
    search = [*search[:place], str(prefix / "bin"), *search[place:]]
    variables["PATH"] = os.pathsep.join(dict.fromkeys(search))
    # A manager goes by the project's path, and would make an empty environment for the worktree.
    if found.is_own or _is_active():
        variables["VIRTUAL_ENV"] = str(prefix)
    return Python(str(prefix / "bin/python"), variables)


def redirect_file(root: Path) -> Path:
    """Return the archive that leads imports to a worktree. It is outside, where no `git clean` reaches it."""
    return root.with_name(f".{root.name}.zip")


def with_new_environment(variables: dict[str, str], root: Path, folder: Path) -> dict[str, str]:
    """Activate the environment that a setup has made in the worktree, if it has made one."""
    found = (own_environment(place, {}) for place in folders_up_to(folder, root))
    prefix = next((Path(each.path).parent.parent for each in found if each), None)
    if not (prefix and prefix.is_relative_to(root)):
        return variables
    search = [
        str(prefix / "bin"),
        *variables.get("PATH", os.environ.get("PATH", os.defpath)).split(os.pathsep),
    ]
    return variables | {"PATH": os.pathsep.join(dict.fromkeys(search)), "VIRTUAL_ENV": str(prefix)}


def _is_active() -> bool:
    return bool(os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX"))


def _write_redirect(scope: Scope, found: Interpreter, root: Path, packages: set[str]) -> str:
    """Write the `sitecustomize` that leads imports to the worktree. Return its entry for PYTHONPATH."""
    pythons = filter(None, (found.path, scope.shell_python))
    users = sorted({os.path.realpath(Path(each).parent.parent) for each in pythons})
    # A package among the tests or examples may have the name of any other.
    tops = {"", scope.folder, *(folder for folder in packages if not is_aside(scope, folder))}
    sources = [str(root / top / inner) for top in sorted(tops) for inner in ("src", "")]
    calls = f"install({scope.root!a}, {str(root)!a}, {users!a})\nprefer_sources({sources!a})"
    # The project may be a worktree itself, and the interpreters lead to the folder that it was made from.
    if (first := str(users_root(Path(scope.root)))) != scope.root:
        calls = f"redirect({first!a}, {str(root)!a})\n{calls}"
    with zipfile.ZipFile(file := redirect_file(root), "w") as archive:
        archive.writestr("sitecustomize.py", redirect_source(calls))
    return str(file)


def _make_layer(python: str, folder: Path, prefix: Path, move: Relocation) -> bool:
    """Make an environment over the interpreter's own. Tell whether that interpreter could."""
    try:
        # A shim, such as pyenv's, chooses the interpreter by the folder.
        ran = processes.run([python, "-c", _MAKE_LAYER, str(prefix)], folder, 60, errors_apart=True)
        outer, scripts, found = json.loads(ran.output.strip().rpartition("\n")[2])
    except (OSError, ValueError):
        return False
    (prefix / ".gitignore").write_text("*\n")
    site = next(prefix.glob("lib/*/site-packages"))
    sites = [str(each) for each in found if os.path.isdir(each)]
    calls = [f"import site; site.addsitedir({each!a})" for each in sites]
    redirect = redirect_source(f"redirect({str(move.origin)!a}, {str(move.copy)!a})")
    # The plain lines are for checkers that read this file, and do not run it.
    lines = [*(each for each in sites if each.isascii()), *calls, f"import sys; {redirect}"]
    # Such files are read by name, and what is installed in the layer has to come first.
    (site / "~outer.pth").write_text("\n".join(lines))
    for program in Path(scripts).glob("*"):
        if not os.path.lexists(own := prefix / "bin" / program.name):
            if _is_script_of(outer, program):
                _write_script(own, shlex.quote(str(program)))
            # `python -m ruff` looks for its program beside the interpreter.
            elif Path(outer, "pyvenv.cfg").is_file() or any(Path(s, program.name).is_dir() for s in sites):
                own.symlink_to(program)
    for own in (prefix / "bin" / name for name in ("pip", "pip3")):
        if not os.path.lexists(own):
            _write_script(own, "-m pip")
    return True


def _is_script_of(prefix: str, program: Path) -> bool:
    try:
        with program.open("rb") as stream:
            start = stream.read(1024)
    except OSError:
        return False
    # Where the path has a space, the first line names a shell and the second the interpreter.
    return start.startswith(b"#!") and os.fsencode(f"{prefix}/bin/python") in b"".join(start.split(b"\n")[:2])


def _write_script(file: Path, arguments: str) -> None:
    file.write_bytes(os.fsencode(f'#!/bin/sh\nexec "${{0%/*}}/python" {arguments} "$@"\n'))
    file.chmod(0o755)
