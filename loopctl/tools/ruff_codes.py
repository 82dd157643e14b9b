"""The codes that ruff has renamed. It still takes the old ones, and RUF101 asks for the new."""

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


def present_code(code: str) -> str:
    family = code.rstrip("0123456789")
    return _RENAMED.get(code) or _FAMILIES.get(family, family) + code.removeprefix(family)
