"""Clippy, as loopctl runs it. `cargo clippy` in a script is guarded by the row for Rust."""

from loopctl.toolkit.tool import Tool
from loopctl.tools.rust.config import OWN_CLIPPY, WHOLE_CLIPPY_RUN

TOOL = Tool(config=(OWN_CLIPPY,), runs_as="cargo clippy", own_flags=WHOLE_CLIPPY_RUN)
