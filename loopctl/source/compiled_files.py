"""Tells whether the compiler of Go or Rust looks at a file, as far as the source shows."""

import posixpath
import re
from collections.abc import Set

from loopctl.source.files import Files

_UNSEEN_BY_GO = re.compile(r"(?:^|/)(?:[_.]|testdata/|vendor/)")
_CRATE_ROOT = re.compile(r"(?:^|/)(?:lib|main|build|(?:bin|tests|examples|benches)/[^/]+)\.rs$")
_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//.*|/\*(?s:.*?)\*/')


def left_the_build(origin: str, path: str, before: Files, after: Files, changed: Set[str]) -> bool:
    """Tell whether a file that was compiled as `origin` is no longer compiled, now that it is at `path`."""
    if path.endswith(".go"):
        return bool(_UNSEEN_BY_GO.search(path)) and not _UNSEEN_BY_GO.search(origin)
    if not path.endswith(".rs") or _is_in_crate(after, path):
        return False
    # `#[path]`, `include!` and a manifest name a file outright.
    named = re.compile(rf'["/]{re.escape(posixpath.basename(path))}"')
    others = (_without_comments(after, other) for other in changed if other.endswith((".rs", "Cargo.toml")))
    return _is_in_crate(before, origin) and not any(map(named.search, others))


def _is_in_crate(files: Files, path: str) -> bool:
    """Tell whether a chain of `mod` lines leads to the file from a crate's root."""
    if _CRATE_ROOT.search(path):
        return True
    folder, name = posixpath.split(path.removesuffix(".rs").removesuffix("/mod"))
    wanted = [rf"\bmod\s+(?:r#)?{re.escape(name)}\s*;"]
    while True:
        parents = [f"{folder}.rs", *(posixpath.join(folder, f"{s}.rs") for s in ("mod", "lib", "main"))]
        if _CRATE_ROOT.search(f"{folder}/any.rs"):
            parents += [each for each in files.paths if posixpath.dirname(each) == folder]
        for parent in (each for each in parents if each != path and each in files.paths):
            code = _without_comments(files, parent)
            if all(re.search(pattern, code) for pattern in wanted) and _is_in_crate(files, parent):
                return True
        if not folder:
            return False
        # The folder may stand for an inline module of a file further up.
        folder, name = posixpath.split(folder)
        wanted.append(rf"\bmod\s+(?:r#)?{re.escape(name)}\s*\{{")


def _without_comments(files: Files, path: str) -> str:
    return _COMMENT.sub(lambda found: found[1] or "", files.text(path) or "")
