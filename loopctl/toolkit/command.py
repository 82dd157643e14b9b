"""Runs a checker's command in one package, and turns its output into findings."""

import os
from collections.abc import Sequence

from loopctl.model.outcomes import Measured
from loopctl.toolkit.checker import CheckerError, failure, measured, relative, run_command, tidy
from loopctl.toolkit.tool import CheckerSpec, Package


def measure(spec: CheckerSpec, package: Package, paths: Sequence[str], timeout: float) -> Measured:
    """Return the command's findings in these paths. Raise CheckerError if it gave no verdict."""
    try:
        if spec.command:
            return spec.command(package, paths, timeout)
        return _run_and_read(spec, package, paths, timeout)
    except OSError as error:
        raise CheckerError(f"{spec.describe(package)} failed ({error}). Check the disk and retry.") from error


def _run_and_read(spec: CheckerSpec, package: Package, paths: Sequence[str], timeout: float) -> Measured:
    assert spec.argv
    assert spec.read
    program, root, folder = package.program(spec.program, spec.remedy), package.root, package.folder
    env = {"PYTHONPATH": package.python_path} if package.python else {"PATH": package.search_path}
    sources = [path for path in paths if path.endswith(spec.suffixes)]
    # With ./ before it, no name is taken for an option.
    files = [os.path.join(".", path[len(package.name) :].lstrip("/")) for path in sources]
    result = run_command(spec.program, [program, *spec.argv(package, files)], folder, timeout, env)
    try:
        found = list(spec.read(result))
        # A crash often exits with the same code as findings do.
        if result.code not in spec.ok_codes or (result.code and not found):
            raise ValueError("no verdict")
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise failure(spec.program, result, folder) from error
    wanted = {"", *paths}
    findings = tuple(
        finding.but(path=path, message=tidy(finding.message, root))
        for finding in found
        if (path := finding.path and relative(folder / finding.path, root)) in wanted
    )
    checked = None
    if spec.listing:
        listed = run_command(spec.program, [program, *spec.listing], folder, timeout, env).output.splitlines()
        checked = tuple(sorted({relative(folder / name, root) for name in listed}.intersection(sources)))
    blind = {finding.path for finding in findings if spec.hides(finding)}
    return measured(spec.name, findings, blind).but(checked=checked)
