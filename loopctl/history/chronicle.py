"""A whole loop, with what each iteration changed."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from loopctl.history.changes import Change, Pair, changes_between
from loopctl.history.stages import Span
from loopctl.history.steps import Step, Steps
from loopctl.history.withheld import KEPT_PRIVATE, withheld_files
from loopctl.model.loop import Loop
from loopctl.model.terms import Spend
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store


@dataclass(frozen=True)
class Chronicle:
    loop: Loop
    steps: Sequence[Step]
    changes: Mapping[Pair, list[Change]]
    spans: Sequence[Span]
    spent_by_agent: Mapping[str, Spend]

    @property
    def end_tree(self) -> str:
        return self.loop.work.tree

    @property
    def net_change(self) -> list[Change] | None:
        """The files that the loop changed. None, here and for a step, if the snapshots were pruned."""
        return self.changes.get((self.loop.start.tree, self.end_tree))

    def changed_in(self, step: Step) -> list[Change] | None:
        return self.changes.get((step.tree_before, step.tree))

    @property
    def kept_steps(self) -> list[Step]:
        """All but the attempts of jobs that did not land."""
        return [step for step in self.steps if step.is_on_the_branch]

    @cached_property
    def withheld(self) -> Mapping[str, str]:
        """By path, why a changed file's text is not shown."""
        files = (file for step in self.changes.values() for file in step)
        recorded = dict.fromkeys(self.loop.results.private_paths, KEPT_PRIVATE)
        return withheld_files(Path(self.loop.terms.scope.root), files, recorded)

    @cached_property
    def rewrites(self) -> Mapping[str, int]:
        """By a file's last path, in how many iterations it changed."""
        counts: Counter[str] = Counter()
        for step in self.kept_steps:
            for file in self.changed_in(step) or ():
                counts[file.path] = counts.pop(file.old_path or file.path, 0) + 1
        # A tick is no rewrite.
        agenda = self.loop.results.standing.agenda
        return {path: count for path, count in counts.items() if not agenda or path not in agenda.paths}

    @cached_property
    def returned(self) -> Mapping[str, int]:
        """By path, how many times a fixed finding came back."""
        return Counter(finding.path for step in self.kept_steps for finding in step.returned)


def read_chronicle(store: Store, loop: Loop) -> Chronicle:
    journal = Steps(store.folder(loop.id))
    journal.read()
    journal.stages.extend_to(loop.status.elapsed(time.time()))
    steps = [step for step in journal.steps if step.number <= loop.results.standing.iteration]
    pairs = [(loop.start.tree, loop.work.tree), *((step.tree_before, step.tree) for step in steps)]
    changes = changes_between(Snapshots(store.project), pairs)
    return Chronicle(loop, steps, changes, journal.stages.spans, journal.spenders.by_agent)
