"""Whether the compiler of Go or Rust looks at a file, as far as the source shows."""

import posixpath
import re

from loopctl.shortcuts.comparison import Comparison
from loopctl.source.files import Files

_UNSEEN_BY_GO = re.compile(r"(?:^|/)(?:[_.]|testdata/|vendor/)")
_CRATE_ROOT = re.compile(r"(?:^|/)(?:lib|main|build|(?:bin|tests|examples|benches)/[^/]+)\.rs$")
_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//.*|/\*(?s:.*?)\*/')


def left_the_build(comparison: Comparison, origin: str, path: str) -> bool:
    if path.endswith(".go"):
        return bool(_UNSEEN_BY_GO.search(path)) and not _UNSEEN_BY_GO.search(origin)
    if not path.endswith(".rs") or _is_in_crate(comparison.after, path):
        return False
    # `#[path]`, `include!` and a manifest name a file outright.
    named = re.compile(rf'["/]{re.escape(posixpath.basename(path))}"')
    others = (other for other in comparison.changed if other.endswith((".rs", "Cargo.toml")))
    return _is_in_crate(comparison.before, origin) and not any(
        named.search(_code(comparison.after, other)) for other in others
    )


def _is_in_crate(files: Files, path: str) -> bool:
    """Whether a chain of `mod` lines leads to it from a crate's root."""
    if _CRATE_ROOT.search(path):
        return True
    folder, name = posixpath.split(path.removesuffix(".rs").removesuffix("/mod"))
    wanted = [rf"\bmod\s+(?:r#)?{re.escape(name)}\s*;"]
    while True:
        parents = [
            f"{folder}.rs",
            *(posixpath.join(folder, each) for each in ("mod.rs", "lib.rs", "main.rs")),
        ]
        if _CRATE_ROOT.search(f"{folder}/any.rs"):
            parents += [each for each in files.paths if posixpath.dirname(each) == folder]
        for parent in (each for each in parents if each != path and each in files.paths):
            code = _code(files, parent)
            if all(re.search(pattern, code) for pattern in wanted) and _is_in_crate(files, parent):
                return True
        if not folder:
            return False
        # The folder may stand for an inline module of a file further up.
        folder, name = posixpath.split(folder)
        wanted.append(rf"\bmod\s+(?:r#)?{re.escape(name)}\s*\{{")


def _code(files: Files, path: str) -> str:
    return _COMMENT.sub(lambda found: found[1] or "", files.text(path) or "")
