"""Rust's cargo and rust-analyzer."""
