"""Tells the files in which a project names its dependencies."""

from collections.abc import Iterable

from loopctl.workspace.ignores import compile_patterns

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
    """Tell whether any of the files is a manifest or a lock file."""
    return any(map(_MANIFESTS.match_file, paths))
