"""Puts a job's changes to the plan on the plan as it is now. That never conflicts."""

from difflib import SequenceMatcher


def merge_plans(name: str, base: bytes, present: bytes, work: bytes) -> bytes:
    """Return the `present` plan with the change from `base` to `work`. `name` tells its format."""
    if base in (present, work):
        return work if base == present else present
    lines = base.splitlines(keepends=True)
    replaced: dict[int, bytes] = {}
    added: dict[int, bytes] = {}
    for version in (present, work):
        other = version.splitlines(keepends=True)
        for tag, start, end, first, last in SequenceMatcher(None, lines, other, autojunk=False).get_opcodes():
            if tag != "equal":
                new = other[first:last]
                replaced |= dict(zip(range(start, end), [*new, *[b""] * (end - start)], strict=False))
                added[end] = added.get(end, b"") + b"".join(new[end - start :])
    return b"".join(added.get(at, b"") + replaced.get(at, line) for at, line in enumerate([*lines, b""]))
