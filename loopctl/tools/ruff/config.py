"""ruff's settings: which rules are on, and for which files."""

import re
from functools import cache
from posixpath import dirname
from typing import Any

from loopctl.source.config import model
from loopctl.source.config.forms import Form, raised, turned_off, turned_on
from loopctl.source.config.globs import globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup, deciding_layer
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import flattened
from loopctl.source.languages import PYTHON
from loopctl.toolkit import python_lint_rules as lint
from loopctl.workspace.json_values import strings, table
from loopctl.workspace.paths import join

SUFFIXES = (*PYTHON, ".ipynb")
NAMES = (".ruff.toml", "ruff.toml", "pyproject.toml")
_IGNORE_FILES = (".gitignore", ".ignore")
# The codes that ruff has renamed. It still takes the old ones, and RUF101 asks for the new.
_RENAMED = {
    "PGH001": "S307",
    "PGH002": "G010",
    "PIE802": "C419",
    "PLR1701": "SIM101",
    "PLW0117": "PLW0177",
    "PLW0130": "B033",
    "RUF004": "B026",
    "RUF011": "B035",
    "RUF025": "C420",
    "RUF035": "S704",
    "SIM111": "SIM110",
    "TCH006": "TC010",
    "TRIO": "ASYNC1",
    "TRY200": "B904",
    "TRY302": "TRY203",
}
_FAMILIES = {"TCH": "TC", "TRIO": "ASYNC"}
# The rules that ruff 0.17 has on by default: each family, and then its numbers.
_DEFAULTS = """YTT 101 102 103 201 202 203 204 301 302 303 ASYNC 100 105 115 116 210 220 221 222 230
    251 S 102 110 112 BLE 001 B 002 003 004 005 006 008 009 010 012 013 014 015 016 017 018 019 020 021
    022 023 025 026 029 030 031 032 033 035 039 C 400 401 402 403 404 405 406 408 409 410 411 413 414
    415 417 418 419 DTZ 002 003 004 T 100 EXE 001 002 004 005 FA 100 102 INT 001 002 003 ISC 004 LOG 001
    002 009 014 015 G 010 101 201 202 PIE 790 794 796 800 804 807 808 810 PYI 001 002 003 004 005 006
    007 008 009 010 012 013 015 016 017 018 019 020 025 026 029 030 032 033 034 035 036 041 042 043 044
    045 046 047 048 049 050 052 055 057 058 059 061 062 063 064 066 PT 010 014 020 025 026 031 RET 501
    SIM 101 102 103 107 113 114 115 117 118 201 202 208 210 211 220 221 222 223 401 905 911 TC 004 005
    007 010 PTH 124 210 FLY 002 I 001 N 999 PERF 101 102 402 E 722 902 W 605 D 419 F 401 402 404 406 407
    501 502 503 504 505 506 507 508 509 521 522 523 524 525 541 601 602 621 622 631 632 633 634 701 702
    704 706 707 811 821 822 823 841 842 901 PGH 005 PLC 0105 0131 0132 0205 0206 0208 0414 3002 PLE 0100
    0101 0115 0116 0117 0118 0303 0304 0305 0307 0308 0309 0604 0605 0643 0704 1132 1142 1205 1206 1300
    1307 1310 1507 1519 1520 1700 2502 2510 2512 2513 2514 2515 PLR 0124 0133 0206 0402 1704 1708 1711
    1716 1722 1730 1733 1736 2044 PLW 0120 0127 0128 0129 0131 0133 0177 0211 0245 0406 0602 0604 0642
    0711 1501 1507 1508 1509 1510 2101 UP 001 003 004 005 006 007 008 009 010 011 012 014 017 018 019
    020 021 022 023 024 025 026 028 029 030 031 032 033 034 035 036 037 039 040 041 043 044 045 046 047
    049 050 FURB 105 122 129 132 136 157 161 162 163 166 167 168 169 177 181 188 192 RUF 007 008 009 010
    012 013 015 016 017 018 019 020 022 023 024 026 028 030 032 033 034 040 041 046 048 049 051 053 057
    058 059 063 068 100 101 200 TRY 002 004 201 203 401"""
_OLDER_DEFAULTS = ["E4", "E7", "E9", "F"]


def present_code(code: str) -> str:
    family = code.rstrip("0123456789")
    return _RENAMED.get(code) or _FAMILIES.get(family, family) + code.removeprefix(family)


@cache
def _default_rules() -> list[str]:
    families = re.findall(r"([A-Z]+)([\d\s]+)", _DEFAULTS)
    codes = (family + number for family, numbers in families for number in numbers.split())
    return [*_OLDER_DEFAULTS, *(code for code in codes if not code.startswith(tuple(_OLDER_DEFAULTS)))]


def _deselected(old: Any, new: Any) -> str:
    def renamed(stages: Any) -> list[Any]:
        return [(afresh, [*map(present_code, on)], [*map(present_code, off)]) for afresh, on, off in stages]

    return lint.deselected(renamed(old), renamed(new))


def _read_settings(reader: Reader, run: Run) -> list[Setup]:
    given = run.file("config")
    if given in reader.paths or "isolated" in run.flags:
        return [_setup(reader, run, given, run.folder, [])]
    # Each file is linted by the settings that are nearest to it.
    homes = {"", *(dirname(p) for p in reader.named(NAMES) if reader.section(p, "ruff") is not None)}
    setups: list[Setup] = []
    for home in sorted(homes):
        inner = sorted(other for other in homes - {home} if other.startswith(f"{home}/".lstrip("/")))
        setups.append(_setup(reader, run, reader.nearest(home, NAMES, "ruff"), home, inner))
    return setups


def _setup(reader: Reader, run: Run, path: str, home: str, inner: list[str]) -> Setup:
    chain = model.extended(
        path,
        lambda file: reader.section(file, "ruff"),
        lambda file, values: [join(dirname(file), base) for base in strings(values.get("extend"))],
    )
    part = "format" if "verb format" in run.flags else "lint"
    layers = [Layer("", {"+rules": [(True, _default_rules(), [])]})]
    filters = [*run.reach(), Filter(path, "nearer settings", globs("", inner))]
    filters += [Filter(path, "nearer settings", globs(home, ["."]), keeps=True)]
    filters += lint.excluded([*chain, Layer(run.path, run.flags)], run, "exclude", "extend-exclude")
    for layer in chain:
        own = table(layer.options, part)
        limits = {key.rpartition(".")[2]: value for key, value in flattened(own).items() if ".max-" in key}
        layers.append(lint.selecting(layer.path, layer.options | own | limits))
        filters += lint.excluded([Layer(layer.path, own)], run, "exclude")
    layers.append(lint.selecting(run.path, run.flags))
    owner = deciding_layer(layers, "respect-gitignore")
    if "no-respect-gitignore" not in run.flags and (not owner or owner.options["respect-gitignore"]):
        filters += model.ignore_files(reader, run, *_IGNORE_FILES)
    if owner := deciding_layer(layers, "include"):
        included = globs(home, strings(owner.options["include"]), anywhere=True, deep=True)
        filters.append(Filter(owner.path, "include", included, keeps=True))
    for layer in list(layers):
        for key in ("per-file-ignores", "extend-per-file-ignores"):
            layers += lint.excused(layer.path, home, layer.options.get(key))
    if part == "format":
        layers = [Layer(run.path, {"+rules": [], "check": "check" in run.flags or "diff" in run.flags})]
    return Setup(layers, filters)


_FORMS = (
    Form("+rules", _deselected),
    lint.BUILTINS,
    Form("line-length", raised, 88),
    Form("max-complexity", raised, 10),
    Form("max-args", raised, 5),
    Form("check", turned_off),
    Form("fix-only add-noqa", turned_on),
    lint.IDLE,
)
_VALUED = f"{lint.SELECTORS} line-length output-format target-version"
_GUARDED = (*NAMES, *_IGNORE_FILES)
RUFF = ConfigRules("ruff", SUFFIXES, _GUARDED, _read_settings, _FORMS, _VALUED, verbs=("check", "format"))
