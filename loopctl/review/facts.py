"""Gathers what is known of each changed file, and says it in a few words."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from loopctl.history.changes import SUBMODULE, Change
from loopctl.model.findings import Finding, count
from loopctl.printing import counting
from loopctl.review.diffs import Diff
from loopctl.review.evidence import Evidence
from loopctl.review.graph import Graph
from loopctl.review.model import File, Role
from loopctl.review.roles import is_lock_file, is_named_as_a_test
from loopctl.review.sources import Sources, grammar_of
from loopctl.review.subjects import Cover, cover_of
from loopctl.review.wording import listed
from loopctl.source.imports.outline import Outline
from loopctl.workspace.git_trees import EXECUTABLE, LINK

MANY_REWRITES = 3
_MOST_LINES_TO_COMPARE = 5000


@dataclass(frozen=True)
class Facts:
    change: Change
    role: Role
    findings: Sequence[Finding]
    inherited: Sequence[Finding]
    allowed: Sequence[Finding]
    rewrites: int
    returned: int
    cover: Cover | None
    """None where no test is to be expected."""
    new_names: Sequence[str]
    lost_names: Sequence[str]
    altered_names: Sequence[str]
    """Public names that came, went, or have another signature."""
    obstacle: str
    """Why it could not be read, if it could not."""
    is_unscanned: bool
    """It is code that the security rules did not see."""
    has_moved_names: bool
    """Its importers must now look elsewhere."""

    @property
    def path(self) -> str:
        return self.change.path

    @property
    def is_lost_test(self) -> bool:
        if old_path := self.change.old_path:
            return is_named_as_a_test(old_path) and not is_named_as_a_test(self.path)
        return self.role == "test" and not self.change.after

    def as_file(self) -> File:
        change = self.change
        return File(
            path=change.path,
            old_path=change.old_path,
            status=change.status,
            added=change.added,
            removed=change.removed,
            role=self.role,
            notes=tuple(self._notes()),
        )

    def _notes(self) -> Iterator[str]:
        counts = {
            "security finding": count(self.findings, "security"),
            "older security finding": len(self.inherited),
            "open shortcut": count(self.findings, "shortcut"),
            "allowed shortcut": len(self.allowed),
            "open error": count(self.findings, "error"),
            "failing test": count(self.findings, "test"),
            "returned finding": self.returned,
        }
        yield from (counting(number, noun) for noun, number in counts.items() if number)
        if self.rewrites >= MANY_REWRITES:
            yield f"rewritten in {self.rewrites} iterations"
        if self.lost_names and self.change.after:
            yield f"removes {listed(self.lost_names, 2)}"
        if self.altered_names:
            yield f"new signature of {listed(self.altered_names, 2)}"
        if self.cover == "none":
            yield "no test nearby"
        yield from filter(None, (self.obstacle, _form(self.change)))


def gather(
    diff: Diff, sources: Sources, graph: Graph, subjects: dict[str, str], evidence: Evidence
) -> dict[str, Facts]:
    cover = cover_of(diff, sources, graph, subjects)
    found: dict[str, Facts] = {}
    for path, role in graph.roles.items():
        change = _with_lines_counted(diff, diff.changes[path])
        is_code = role in ("entry", "code")
        before, after = _public_names(sources, change) if is_code else ({}, {})
        outline = None if role == "generated" else sources.outline(path)
        has_logic = change.lines > 0 and (outline is None or not _only_passes_on(outline))
        found[path] = Facts(
            change=change,
            role=role,
            findings=evidence.findings.get(path, ()),
            inherited=evidence.inherited.get(path, ()),
            allowed=evidence.allowed.get(path, ()),
            rewrites=evidence.rewrites.get(path, 0),
            returned=evidence.returned.get(path, 0),
            cover=cover.get(path) if has_logic and change.is_plain_file else None,
            new_names=_outermost(after.keys() - before.keys()),
            lost_names=_outermost(before.keys() - after.keys()),
            altered_names=sorted(n for n in before if before[n] and after.get(n) and after[n] != before[n]),
            obstacle=_obstacle(diff, change, role, outline),
            is_unscanned=path in evidence.unscanned,
            has_moved_names=bool(before) and _module_of(change.old_path or path) != _module_of(path),
        )
    return found


def _public_names(sources: Sources, change: Change) -> tuple[dict[str, str], dict[str, str]]:
    before = sources.earlier_outline(change.path) if change.before else Outline()
    after = sources.outline(change.path) if change.after else Outline()
    if before is None or after is None or (after.is_broken and not before.is_broken):
        return {}, {}
    old, new = _offered(before), _offered(after)
    if grammar_of(change.path) == "python":
        # What moved elsewhere and is imported back can still be imported from here.
        kept = {each.name for each in after.imports}
        new = {name: given for name, given in old.items() if name.partition(".")[0] in kept} | new
    return old, new


def _offered(outline: Outline) -> dict[str, str]:
    passed_on = {each.offered_as: "" for each in outline.imports if each.offered_as.isidentifier()}
    return {**passed_on, **outline.public}


def _outermost(names: set[str]) -> list[str]:
    """Drop the methods of the classes among the names, so that a class that comes or goes counts once."""
    return sorted(name for name in names if "." not in name or name.partition(".")[0] not in names)


def _only_passes_on(outline: Outline) -> bool:
    return bool(outline.imports) and not outline.public and not any(each.is_used for each in outline.imports)


def _module_of(path: str) -> str:
    return re.sub(r"(?:/index|/__init__)?\.\w+$", "", path)


def _obstacle(diff: Diff, change: Change, role: Role, outline: Outline | None) -> str:
    if reason := diff.withheld.get(change.path):
        return f"not read, because {reason}"
    if change.is_binary:
        return "binary"
    if not change.after or not change.is_plain_file or role == "generated" or not grammar_of(change.path):
        return ""
    if outline is None:
        return "too large to parse" if diff.is_too_large(change.path) else "binary"
    return "only partly parsed" if outline.is_broken else ""


def _form(change: Change) -> str:
    if change.is_unsaved:
        return "too large to save, or unreadable"
    if not change.is_plain_file:
        return {LINK: "link", SUBMODULE: "submodule"}[change.mode]
    if change.before and change.after and change.before.mode != change.after.mode:
        if change.before.mode in (LINK, SUBMODULE):
            return "now a plain file"
        return "now executable" if change.mode == EXECUTABLE else "not executable"
    return "lock file" if is_lock_file(change.path) else ""


def _with_lines_counted(diff: Diff, change: Change) -> Change:
    """Count the changed lines of a text that git takes for binary, as it does UTF-16."""
    if not change.is_binary:
        return change
    before = diff.earlier_text(change.path) if change.before else ""
    after = diff.text(change.path) if change.after else ""
    if before is None or after is None or "\ufffd" in before + after:
        return change
    old, new = before.splitlines(), after.splitlines()
    kept = len(set(old) & set(new))
    if len(old) + len(new) <= _MOST_LINES_TO_COMPARE:
        kept = sum(block.size for block in difflib.SequenceMatcher(None, old, new).get_matching_blocks())
    return replace(change, added=len(new) - kept, removed=len(old) - kept, is_binary=False)
