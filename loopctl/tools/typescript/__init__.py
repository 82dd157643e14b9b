"""TypeScript's compiler and its servers."""

from loopctl.toolkit.tool import Tool
from loopctl.tools.typescript.config import EVERY_PROJECT, TSC

TOOL = Tool(
    config=(TSC,),
    own_flags=EVERY_PROJECT,
    has_warnings=False,
    always_counts=True,
    also_called=("vue-tsc", "tsgo"),
    safe_commands=("tsc",),
    build=("tsconfig.json", "npx --no tsc"),
)
