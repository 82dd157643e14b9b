"""TypeScript's compiler and its servers."""

from loopctl.toolkit.tool import Tool
from loopctl.tools.typescript.config import TSC

TOOL = Tool(
    config=(TSC,),
    has_warnings=False,
    always_counts=True,
    also_called=("vue-tsc", "tsgo"),
    safe_commands=("tsc",),
    build=("tsconfig.json", "npx --no tsc"),
)
