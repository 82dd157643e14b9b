"""Rust's cargo and rust-analyzer."""

from loopctl.toolkit.tool import Tool
from loopctl.tools.rust.config import CARGO, CARGO_TEST, CLIPPY

TOOL = Tool(
    config=(CARGO, CLIPPY, CARGO_TEST),
    runs_as="rustc",
    safe_commands=("cargo build", "cargo test", "cargo check", "cargo vet", "cargo clippy"),
    build=("Cargo.toml", "cargo build"),
)
