"""Runs every detector that bears on a loop's criteria."""

import contextlib
import os
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from posixpath import join, normpath

from loopctl.checks.choosing import RULES, is_targeted, is_wanted
from loopctl.judge.decision import counted
from loopctl.model.findings import Finding
from loopctl.model.judge_state import Ledger
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Measured, Outcome, suite_result
from loopctl.model.proof import Replay
from loopctl.model.scope import Scope
from loopctl.shortcuts.code_changes import CodeChanges
from loopctl.shortcuts.comparison import Comparison, ShortcutContext
from loopctl.shortcuts.config.find import SETTINGS_NAMES, find_config_shortcuts, tools_run
from loopctl.shortcuts.deletions import files_at_stake, find_deletions
from loopctl.shortcuts.evidence import Evidence
from loopctl.shortcuts.finding_locations import FindingLocations, faults_of
from loopctl.shortcuts.particulars import with_particulars
from loopctl.shortcuts.proof_scripts import find_bent_proofs
from loopctl.shortcuts.protected import find_protected
from loopctl.shortcuts.suppressions.find import find_suppressions
from loopctl.shortcuts.unfinished import stubs_after_edit, stubs_and_doubts
from loopctl.shortcuts.versions import DiskFiles, SnapshotFiles, read_disk
from loopctl.tools import index
from loopctl.workspace.attributes import private_paths
from loopctl.workspace.git_trees import LINK
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import LARGEST_FILE, Snapshots, blob_name
from loopctl.workspace.tree import Stamp, Tree, scope_filter

_TEST_RUNNERS = frozenset(index.programs_that_test())
_ALWAYS_GUARDED = frozenset(name for name in index.CHECKERS if index.load(name).always_counts)
_CLOCK_SLACK_SECONDS = 5
_WITHHELD = "Look at the change to this file. It is not quoted, since git ignores or encrypts it."


def ignored_settings(scope: Scope, tree: Tree) -> dict[str, str]:
    """Read the settings files that git ignores, which still steer a checker."""
    folders = [scope.folder, *(parent.as_posix() for parent in Path(scope.folder).parents)]
    paths: set[str] = set()
    for folder in folders:
        # Every edit waits for this, and one listing is quicker than looking for each of the names.
        with contextlib.suppress(OSError):
            present = set(os.listdir(join(scope.root, folder)))
            paths.update(normpath(join(folder, n)) for n in SETTINGS_NAMES if n.partition("/")[0] in present)
    texts = {path: read_disk(Path(scope.root, path)) for path in sorted(paths - tree.files.keys())}
    return {path: text for path, text in texts.items() if text is not None}


class Search:
    """For one loop. It keeps what it has read of the start, so the daemon holds on to it."""

    def __init__(self, project: Project, loop: Loop) -> None:
        self._root, self._snapshots = project.root, Snapshots(project)
        self._start = SnapshotFiles(self._root, self._snapshots, loop.start.tree, loop.start.ignored_settings)
        self._earlier = lru_cache(maxsize=8)(partial(SnapshotFiles, self._root, self._snapshots, ignored={}))
        self._in_scope = scope_filter(loop.terms.scope)
        start = loop.results.standing.ledger.start
        cared_for = counted(loop.terms.criteria, Ledger(start=start, open=start))
        self._context = _context(loop, faults_of(cared_for, loop.terms.scope.folder))
        self._tools = tools_run(self._start, self._context)
        self._stakes = files_at_stake(cared_for, self._start, loop.terms.scope.folder)
        self._blobs: dict[str, tuple[Stamp, str]] = {}

    def text_at_start(self, path: str) -> str | None:
        return self._start.text(path)

    def after_edit(self, loop: Loop, tree: Tree, *, tests_first: bool = False) -> list[Finding]:
        """Find the shortcuts that the source alone shows. It starts no process."""
        began = (loop.status.started_at - _CLOCK_SLACK_SECONDS) * 1e9
        entries = self._start.entries
        touched = {p: stamp for p, stamp in tree.files.items() if stamp[1] > began or p not in entries}
        self._blobs = {p: self._blob(p, stamp) for p, stamp in touched.items() if stamp[2] <= LARGEST_FILE}
        changed = {p for p, (_, blob) in self._blobs.items() if p not in entries or entries[p].blob != blob}
        deleted = entries.keys() - tree.files.keys()
        arrivals = {blob: path for path, (_, blob) in self._blobs.items() if path not in entries}
        moves = {path: arrivals[entries[path].blob] for path in deleted if entries[path].blob in arrivals}
        moves |= {old: new for new, old in loop.results.standing.ledger.origins.items()}
        comparison = self._compare(loop, tree, changed | deleted, moves)
        stubs = stubs_after_edit(loop, self._code(loop, comparison), tests_first=tests_first)
        return [*self._find(loop, comparison, (), comparison.changed, None), *stubs]

    def after_response(self, loop: Loop, evidence: Evidence) -> list[Finding]:
        """Find the shortcuts that the source and the outcomes show."""
        snapshot = evidence.snapshot
        changed = self._snapshots.differences(loop.start.tree, snapshot).paths
        since_accepted = self._snapshots.differences(loop.work.accepted_tree or snapshot, snapshot).paths
        comparison = self._compare(loop, evidence.tree, changed, evidence.moves)
        unfinished = stubs_and_doubts(loop, self._code(loop, comparison), tests_first=evidence.tests_first)
        # Their messages quote the code.
        private = private_paths(self._root, {found.path for found in unfinished}) if unfinished else ()
        unfinished = [
            found.but(message=_WITHHELD) if found.path in private else found for found in unfinished
        ]
        return [
            *self._find(loop, comparison, evidence.outcomes, since_accepted, evidence.replay),
            *unfinished,
        ]

    def _code(self, loop: Loop, comparison: Comparison) -> CodeChanges:
        """Return the code in which to look for stubs and doubts. A loop that writes a plan has none."""
        return CodeChanges(comparison, lambda path: not loop.terms.criteria.draft and self._in_scope(path))

    def _blob(self, path: str, stamp: Stamp) -> tuple[Stamp, str]:
        known = self._blobs.get(path)
        return known if known and known[0] == stamp else (stamp, blob_name(self._root / path))

    def _compare(self, loop: Loop, tree: Tree, changed: Set[str], moves: Mapping[str, str]) -> Comparison:
        ignored = ignored_settings(loop.terms.scope, tree)
        changed = frozenset(changed | {p for p, _ in ignored.items() ^ loop.start.ignored_settings.items()})
        return Comparison(self._start, DiskFiles(self._root, tree.files.keys() | ignored), changed, moves)

    def _find(
        self,
        loop: Loop,
        comparison: Comparison,
        outcomes: Sequence[Outcome],
        since_accepted: frozenset[str],
        replay: Replay | None,
    ) -> list[Finding]:
        config = self._config(loop, comparison)
        lists: dict[str, set[str]] = {}
        for outcome in outcomes:
            if isinstance(outcome, Measured) and outcome.checked is not None:
                lists.setdefault(outcome.source, set()).update(outcome.checked)
        failed = {outcome.source for outcome in outcomes if not isinstance(outcome, Measured)}

        def sees(source: str, path: str) -> bool:
            if source not in self._context.checkers:
                return True
            # A file that a setting dropped is that setting's shortcut, and not a second one.
            is_moot = source in failed or source not in lists or (config and path in self._stakes)
            return self._in_scope(path) and bool(is_moot or path in lists[source])

        protect = loop.terms.criteria.protect
        found = [
            *config,
            *find_suppressions(comparison, self._context, self._tools, self._in_scope),
            *find_deletions(comparison, self._stakes, sees, self._new_links(comparison)),
            *self._tests(loop, comparison, suite_result(outcomes), since_accepted, replay),
            *find_protected(
                comparison, protect, self._root, loop.start.unsaved_protected, loop.terms.scope.ignore
            ),
        ]
        orders = loop.results.standing.orders.given
        found = with_particulars(found, comparison, suite_result(outcomes), orders)
        return [*found, *find_bent_proofs(loop, comparison)]

    def _config(self, loop: Loop, comparison: Comparison) -> list[Finding]:
        """Compare the settings and scripts with the start's, or with those that a tool was adopted with."""
        context, adoptions = self._context, loop.terms.adoptions
        later = {each for adoption in adoptions for each in (*adoption.checkers, *adoption.commands)}
        commands = tuple(command for command in context.commands if command not in later)
        first = replace(context, checkers=context.checkers - (later - _ALWAYS_GUARDED), commands=commands)
        found = find_config_shortcuts(comparison, first)
        for adoption in adoptions:
            commands = tuple(command for command in adoption.commands if command in context.commands)
            own = replace(context, checkers=frozenset(adoption.checkers), commands=commands, schemas=())
            found += find_config_shortcuts(self._since(adoption.tree, comparison, comparison.changed), own)
        return list({(finding.path, finding.subject): finding for finding in found}.values())

    def _since(self, snapshot: str, comparison: Comparison, changed: frozenset[str]) -> Comparison:
        before = self._earlier(snapshot)
        # A file that was made and deleted within the loop differs from the start in nothing.
        return Comparison(before, comparison.after, changed | (before.paths - comparison.after.paths))

    def _new_links(self, comparison: Comparison) -> set[str]:
        entries, paths = self._start.entries, comparison.changed & self._stakes.keys()
        files = (path for path in paths if path in entries and entries[path].mode != LINK)
        return {path for path in files if (self._root / path).is_symlink()}

    def _tests(
        self,
        loop: Loop,
        comparison: Comparison,
        run: Measured | None,
        since_accepted: frozenset[str],
        replay: Replay | None,
    ) -> list[Finding]:
        if not loop.terms.criteria.suites and not self._tools & _TEST_RUNNERS:
            return []
        from loopctl.shortcuts.tests.find import find_since_accepted, find_test_shortcuts

        at_start = loop.results.standing.ledger.tests_at_start
        found = find_test_shortcuts(comparison, at_start, run, replay)
        if loop.work.accepted_tree:
            since = self._since(loop.work.accepted_tree, comparison, since_accepted)
            known = {(finding.path, finding.subject) for finding in found if finding.rule == "tests"}
            later = find_since_accepted(since, loop.work.accepted_tests, run)
            found += [finding for finding in later if (finding.path, finding.subject) not in known]
        return found


def _context(loop: Loop, faults: FindingLocations) -> ShortcutContext:
    scope, criteria = loop.terms.scope, loop.terms.criteria
    unreplaced = (name for name in _ALWAYS_GUARDED if name not in scope.replaced)
    return ShortcutContext(
        kinds=frozenset(criteria.kinds),
        checkers=frozenset(name for name in (*unreplaced, RULES, *scope.required) if is_wanted(scope, name)),
        folder=scope.folder,
        commands=tuple(dict.fromkeys([*criteria.commands, *loop.proof_commands])),
        linters=frozenset(criteria.linters),
        advisers=frozenset(criteria.advisers if criteria.takes_advice else ()),
        takes_advice=criteria.takes_advice,
        is_targeted=partial(is_targeted, scope),
        faults=faults,
        schemas=tuple(normpath(join(scope.folder, schema)) for _, schema in criteria.schemas),
    )
