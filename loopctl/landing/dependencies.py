"""Keeps a worktree's installed packages in step with the tip. They last from task to task."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from loopctl.delivery.partial_checkouts import fill_in_large_files, keep_sparse
from loopctl.delivery.setup_command import SetupFailed, run_setup
from loopctl.errors import LoopctlError
from loopctl.loop import copy_transitions
from loopctl.loop.planning import folder_of
from loopctl.loop.recording import record
from loopctl.model.jobs import Move
from loopctl.model.loop import Loop
from loopctl.workspace.copied_packages import copy_packages
from loopctl.workspace.ignores import compile_patterns
from loopctl.workspace.project import job_numbers, job_root
from loopctl.workspace.relocation import Relocation
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

_MANIFESTS = compile_patterns(
    """
    *.lock *.lockb *.lockfile *-lock.json *-lock.yaml *-lock.yml *.lock.json pylock*.toml
    pyproject.toml setup.py setup.cfg Pipfile environment.y*ml *requirements*.txt *requirements*.in
    **/requirements/*.txt constraints*.txt package.json npm-shrinkwrap.json pnpm-workspace.yaml deno.json*
    go.mod go.sum go.work Cargo.toml Gemfile *.gemspec composer.json mix.exs pubspec.yaml Package.swift
    Package.resolved Podfile pom.xml *.gradle *.gradle.kts *.versions.toml *.csproj Directory.Packages.props
    vcpkg.json conanfile.* .gitmodules .tool-versions mise.toml
    """.split()  # noqa: SIM905
)


def names_dependencies(paths: Iterable[str]) -> bool:
    return any(map(_MANIFESTS.match_file, paths))


def make_ready(store: Store, copy: Loop, loop: Loop, last: Move) -> tuple[Loop, str]:
    """Give a worktree that has made its `last` move the files and the packages that it should now have.

    Record the move that makes what this wrote a part of the base. Also return why the setup failed, if the
    job's own work may be the cause. Otherwise that raises SetupFailed.
    """
    assignment, run = copy.host.assignment, copy.host.run
    assert assignment
    assert run
    is_due = assignment.lacks_packages and not names_dependencies(assignment.conflicts)
    if not any([keep_sparse(store.project.root), fill_in_large_files(store.project.root), is_due]):
        return copy, ""
    snapshots, base, failure = Snapshots(store.project), assignment.base, ""
    work = snapshots.delta(base.tree, run.left_tree)
    try:
        if is_due:
            _install(store, copy, loop)
    except SetupFailed as error:
        if not names_dependencies(work):
            raise
        failure = str(error)
    now = snapshots.now(copy.terms.scope)
    written = snapshots.delta(run.left_tree, now).keys() - work.keys() - base.steering.keys()
    tree, after = (snapshots.overlaid(each, now, written) for each in (base.tree, run.left_tree))
    move = last.but(base=base.but(tree=tree), before=now, after=after)
    lacks = bool(failure) if is_due else assignment.lacks_packages
    return record(store, copy, copy_transitions.change_assignment, move=move, lacks_packages=lacks), failure


def _install(store: Store, copy: Loop, loop: Loop) -> None:
    """Run the setup. With none, copy the packages that another task's agent or the user has installed."""
    assert copy.host.run
    if setup := loop.host.crew and loop.host.crew.setup:
        place = {folder_of(copy.terms.scope): copy.host.run.environment}
        run_setup(setup, loop.terms.limits.command_seconds, place)
        return
    origin, root = Path(loop.terms.scope.root), store.project.root
    for other in (*(job_root(origin, number) for number in sorted(job_numbers(origin))), origin):
        # Its agent may be changing them just now. The checks will show what is missing.
        with contextlib.suppress(OSError, LoopctlError):
            if other != root:
                copy_packages(Relocation(other, root))
