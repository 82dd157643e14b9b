"""The variables under which commands in a scratch copy use its code, and leave the project alone."""

import os
from collections.abc import Iterable
from pathlib import Path

from loopctl.model.scope import Scope
from loopctl.toolkit.interpreter import find_interpreter
from loopctl.workspace.relocation import ORIGIN, Relocation
from loopctl.workspace.scratch_copy import Copy

_NO_WRITING = {
    # The installed packages are the user's, and these would write among them.
    "PYTHONDONTWRITEBYTECODE": "1",
    "UV_NO_SYNC": "1",
    "pnpm_config_verify_deps_before_run": "false",
}
# These are no inputs of the tests, and the copy may lack what they name.
_UNMOVED = ("LOOPCTL_", "TMPDIR", "HOME")


def variables_for(copy: Copy, scope: Scope, packages: Iterable[str]) -> dict[str, str]:
    """Return what to add to the environment. `packages` are the folders in which commands are run."""
    move = Relocation(Path(scope.root), copy.root)
    named = {name: value for name, value in os.environ.items() if not name.startswith(_UNMOVED)}
    moved = {name: new for name, value in named.items() if (new := move.command(value)) != value}
    redirect = _write_redirect(copy, scope, packages)
    search_path = filter(None, [redirect, (named | moved).get("PYTHONPATH")])
    python = {"LOOPCTL_REDIRECT": redirect, "PYTHONPATH": os.pathsep.join(search_path)}
    # In a folder that both used, Cargo would take what it built from the copy for the project's.
    cargo = dict.fromkeys(("CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"), str(copy.builds / "target"))
    return moved | python | cargo | _NO_WRITING | outer_environment(scope, scope.folder)


def outer_environment(scope: Scope, package: str) -> dict[str, str]:
    """Name the package's environment if it is kept outside the project.

    Its manager goes by the project's path, and would make an empty one for the copy.
    """
    found = find_interpreter(scope, package)
    prefix = Path(found.path).parent.parent
    is_outer = found.is_own and not prefix.is_relative_to(scope.root) and (prefix / "pyvenv.cfg").is_file()
    return {"VIRTUAL_ENV": str(prefix)} if is_outer else {}


def _write_redirect(copy: Copy, scope: Scope, packages: Iterable[str]) -> str:
    pythons = {scope.shell_python, *(find_interpreter(scope, package).path for package in packages)}
    environments = sorted(os.path.realpath(Path(python).parent.parent) for python in pythons if python)
    calls = [f"install({scope.root!a}, {str(copy.root)!a}, {environments!a})"]
    # An outer environment leads past a worktree, to the folder that it was made from.
    if origin := os.environ.get(ORIGIN):
        calls.insert(0, f"redirect({origin!a}, {str(copy.root)!a})")
    (copy.aside / "sitecustomize.py").write_text(redirect_source("\n".join(calls)))
    return str(copy.aside)


def redirect_source(calls: str) -> str:
    """Return one line of Python that makes these calls of the functions in `import_redirect.py`."""
    source = f"{Path(__file__).with_name('import_redirect.py').read_text()}{calls}\n"
    # Under this name, coverage.py does not measure it.
    return f"exec(compile({source!a}, '<loopctl>', 'exec'), {{}})\n"
