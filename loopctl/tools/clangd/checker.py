"""C and C++: clangd, with the project's compile_commands.json or compile_flags.txt."""

import json
import os
import re
import zlib
from collections.abc import Iterable, Sequence

from loopctl.model.findings import Finding
from loopctl.toolkit.checker import CheckerError
from loopctl.toolkit.connection import Message
from loopctl.toolkit.tool import CheckerSpec, Dialect, Launch, Package
from loopctl.workspace.text import read_text

_REMEDY = "Install clangd, or leave it out with --checker or --exclude."
# In the order in which clangd looks.
_DATABASES = ("compile_commands.json", "build/compile_commands.json")
_UNITS = {".c": "c", ".cc": "cpp", ".cpp": "cpp", ".cxx": "cpp"}
_HEADERS = {".h": "c", ".hh": "cpp", ".hpp": "cpp", ".hxx": "cpp"}
_HIDING = re.compile(r"expected|pp_file_not_found|fatal_|unterminated|pp_unterminated|extraneous_clos")
_OTHER_COMPILERS_FLAG = ("drv_unknown_argument", "drv_unsupported_opt")
# clangd skips the function bodies in whatever is included before the first token, so this comes first.
_PROLOGUE = '_Pragma("clang diagnostic push") _Pragma("clang diagnostic pop")\n#line 1\n'
# With the usual limit, fixing one of many errors shows another. The flags may be meant for GCC.
_CONFIG = """CompileFlags:
  Add: [-ferror-limit=0, -Wno-unknown-warning-option, -Wno-ignored-optimization-argument]
"""
_CPP_HEADERS = """---
If:
  PathMatch: .*[.]h
CompileFlags:
  Add: [-xc++-header]
"""


def _is_unit(path: str) -> bool:
    return path.endswith(tuple(_UNITS))


def _built(package: Package, sources: Sequence[str]) -> Sequence[str]:
    """Drop the units that the build leaves out, as on this platform. clangd would guess their flags."""
    database = next(filter(os.path.isfile, (package.folder / name for name in _DATABASES)), None)
    if not database:
        return sources
    try:
        entries: list[dict[str, str]] = json.loads(read_text(database))
        listed = {os.path.realpath(os.path.join(entry["directory"], entry["file"])) for entry in entries}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise CheckerError(f"{database} cannot be read ({error}). Generate it again.") from error
    units = set(filter(_is_unit, sources))
    built = {path for path in units if os.path.realpath(package.root / path) in listed}
    return [path for path in sources if path in built or path not in units] if built or not units else []


def _variant(paths: Iterable[str]) -> str:
    endings = {os.path.splitext(path)[1] for path in paths} - {".h"}
    return "cpp" if set(map((_UNITS | _HEADERS).get, endings)) - {None} == {"cpp"} else ""


def _has_cpp_headers(package: Package) -> bool:
    """Tell whether clangd must be told that .h is C++. Without a database, it takes any .h for C."""
    flags = package.folder / "compile_flags.txt"
    if not flags.is_file() or any((package.folder / name).is_file() for name in _DATABASES):
        return False
    text = read_text(flags)
    if re.search(r"^\s*-x", text, re.MULTILINE):
        return False
    standards = re.findall(r"^\s*--?std=(\S+)", text, re.MULTILINE)
    return "++" in standards[-1] if standards else package.variant == "cpp"


def _launch(package: Package) -> Launch:
    text = _CONFIG + _CPP_HEADERS * _has_cpp_headers(package)
    # A running server reads its settings again, so each text has a folder of its own.
    home = package.scratch(f"clangd-{zlib.crc32(text.encode()):x}")
    (home / "clangd").mkdir(exist_ok=True)
    if not (config := home / "clangd/config.yaml").is_file():
        config.write_text(text)
    # The index would go into the project.
    command = [package.program("clangd", _REMEDY), "--background-index=false", "--pch-storage=memory"]
    return Launch([*command, "--log=error"], {"XDG_CONFIG_HOME": str(home)})


def _read(finding: Finding, item: Message) -> Finding | None:
    # Advice on includes is clangd's own, and no compiler gives it.
    if item.get("source") == "clangd" or finding.rule.startswith(_OTHER_COMPILERS_FLAG):
        return None
    return finding.but(message=re.sub(r" \(fix(es)? available\)", "", finding.message))


_SERVER = Dialect(_launch, _UNITS | _HEADERS, _read, pulls=False, prologue=_PROLOGUE, stands_alone=_is_unit)
CHECKER = CheckerSpec(
    name="clangd",
    title="C/C++",
    remedy=_REMEDY,
    suffixes=(*_UNITS, *_HEADERS),
    expects=tuple(_UNITS),
    also_reads=(".inc", ".inl", ".ipp", ".tpp", ".tcc", ".txx", ".def"),
    markers=(*_DATABASES, "compile_flags.txt"),
    settings=(*_DATABASES, "compile_flags.txt", ".clangd", ".clang-tidy"),
    builds=_built,
    variant=_variant,
    hides=lambda finding: finding.kind == "error" and bool(_HIDING.match(finding.rule)),
    server=_SERVER,
    is_repeatable=True,
)
