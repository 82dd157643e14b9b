"""Tells the files in which a project names its dependencies."""

import posixpath
import re

_NAMES = re.compile(
    r"package\.json|(package-lock|npm-shrinkwrap|composer|deno)\.json|pnpm-(lock|workspace)\.yaml|.*\.lockb?"
    r"|pyproject\.toml|setup\.(py|cfg)|Pipfile|environment\.ya?ml|(.*requirements|constraints).*\.(txt|in)"
    r"|go\.(mod|sum|work)|Cargo\.toml|Gemfile|pom\.xml|.*\.gradle(\.kts)?|.*\.csproj|mix\.exs|pubspec\.yaml"
)


def is_manifest(path: str) -> bool:
    """Tell whether a change to the file may call for other packages to be installed."""
    return bool(_NAMES.fullmatch(posixpath.basename(path))) or "/requirements/" in f"/{path}"
