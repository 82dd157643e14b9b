"""The one step by which accepted work reaches the repository.

It has one invariant: HEAD's tree is the one that `contents_of` gives for the judged work. The step ends
when that is seen to hold, or with the reason why it does not. It can be repeated after a kill at any instant.
"""

import os

from loopctl.delivery import clone, hooks
from loopctl.delivery.contents import Contents, contents_of
from loopctl.delivery.pushing import push
from loopctl.delivery.subjects import styled, uses_conventional_commits
from loopctl.errors import LoopctlError, explain
from loopctl.loop import commit_transitions, transitions
from loopctl.loop.attribution import with_agents_change
from loopctl.loop.events import Events
from loopctl.loop.ownership import take_stock
from loopctl.loop.recording import record
from loopctl.loop.restoring import measure_again
from loopctl.loop.reuse import Servers
from loopctl.model.loop import Loop
from loopctl.model.run import NOT_YET, CommitAttempt, Commits, Head
from loopctl.printing import some_of
from loopctl.workspace.head import git_path, head_of
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

_MOST_ROUNDS = 8
_MOST_WARNINGS = 10
_LEFT_OUT = "Commit work that was left out earlier"


class HookRefusal(LoopctlError):
    """A git hook will not have the work as it is, which an agent may be able to put right."""


def deliver(store: Store, loop: Loop, servers: Servers, emit: Events) -> tuple[Loop, bool]:
    """Commit and push what is owed. Also return whether an agent could help. Raises Obstructed."""
    if not loop.commits or not loop.commits.failures:
        return loop, False
    return _Delivery(store, loop, servers, emit).run()


class _Delivery:
    def __init__(self, store: Store, loop: Loop, servers: Servers, emit: Events) -> None:
        self._store, self._loop, self._servers, self._emit = store, loop, servers, emit
        self._repository, self._snapshots = Repository(store.project), Snapshots(store.project)
        self._is_conventional: bool | None = None

    @property
    def _commits(self) -> Commits:
        assert self._loop.commits
        return self._loop.commits

    @property
    def _head(self) -> Head:
        assert self._loop.work.head
        return self._loop.work.head

    def run(self) -> tuple[Loop, bool]:
        commits, is_for_agent = self._commits, False
        try:
            self._loop = hooks.clear_up(self._store, self._loop)
            self._take_stock()
            is_due = commits.owed or commits.refusal or commits.missing or commits.broken_clone
            if is_due and not self._is_being_reworked():
                self._commit()
        except (LoopctlError, OSError) as error:
            is_for_agent = isinstance(error, HookRefusal)
            self._emit("warning", text=f"Not committed yet: {explain(error)}")
            reason = str(error) if isinstance(error, LoopctlError) else explain(error)
            self._loop = record(self._store, self._loop, commit_transitions.record_refusal, reason)
        # The agent's own commits are not pushed before they are accepted.
        is_due = self._commits.unpushed and not self._commits.held_for
        if is_due and not self._repository.between(self._commits.head, self._head.commit):
            self._push()
        return self._loop, is_for_agent

    def _is_being_reworked(self) -> bool:
        """Tell whether an agent is still at refused work, which the hooks would judge and rewrite."""
        commits, delta = self._commits, self._snapshots.delta
        is_shared = delta(commits.tree, commits.accepted).keys() & delta(commits.accepted, commits.work)
        return self._loop.status.state == "running" and bool(commits.refusal and is_shared)

    def _commit(self) -> None:
        began, has_passed, contents, inputs = self._head.commit, False, Contents(), None
        for _ in range(_MOST_ROUNDS):
            self._measure_rewrites()
            commits = self._commits
            # Storing thousands of files takes a while, and loopctl's own commit changes none of this.
            now = (commits.head, commits.tree, commits.accepted, commits.mixed, self._loop.work.settled_tree)
            if inputs != (inputs := now):
                contents = contents_of(self._store.project, self._loop)
            if contents.tree == self._repository.tree_of(self._head.commit):
                return self._record(contents, began)
            hooks.refuse_while_locked(self._store.project.root)
            assert self._loop.host.run
            attempt = CommitAttempt(head=self._head, tree=contents.tree, files=self._loop.host.run.left_tree)
            self._loop = record(self._store, self._loop, commit_transitions.attempt_commit, attempt)
            has_passed = self._try(attempt, has_passed)
            self._take_stock()
        raise HookRefusal("the git hooks rewrite the files again each time, and never pass them.")

    def _try(self, attempt: CommitAttempt, has_passed: bool) -> bool:
        """Run `git commit` once, and tell whether the pre-commit hook has let the work through."""
        store, root, commits = self._store, self._store.project.root, self._commits
        if self._is_conventional is None:
            self._is_conventional = uses_conventional_commits(root)
        owed = "\n\n".join(commits.owed) or _LEFT_OUT
        message = styled(owed, commits.subject, is_conventional=self._is_conventional)
        tried = hooks.commit_with_hooks(store.project, self._loop, attempt, message, has_passed=has_passed)
        if tried.ran.code is None:
            hooks.roll_back_files(store, self._loop)
        if is_rewritten := tried.rewritten != attempt.files:
            work = with_agents_change(store.project, self._loop.host.run, attempt.files, tried.rewritten)
            self._loop = record(
                store, self._loop, commit_transitions.credit_rewrite, work, attempt, tried.rewritten
            )
        has_moved = head_of(root) != attempt.head.commit
        self._loop = hooks.clear_up(store, self._loop, undo=is_rewritten)
        if tried.has_passed or (tried.ran.code and (is_rewritten or has_moved)):
            return tried.has_passed
        fault = f"git commit failed: {tried.ran.complaint}"
        if tried.ran.code != 1:
            raise LoopctlError(fault)
        has_message_hook = os.access(git_path(root, "hooks/commit-msg"), os.X_OK)
        if has_message_hook and not (self._is_conventional or commits.subject):
            self._is_conventional = True
            return has_passed
        # An agent can do nothing about a refusal that gives no reason.
        raise (HookRefusal if tried.ran.output.strip() else LoopctlError)(fault)

    def _measure_rewrites(self) -> None:
        """Measure what a hook has rewritten, and accept it if it leaves the work as sound as it was."""
        if not (rewritten := self._commits.rewritten):
            return
        delta = self._snapshots.delta(*rewritten)
        names = some_of(sorted(delta), 10)
        self._emit("notice", text=f"A git hook rewrote {names}, so that is measured again.")
        before = self._loop.results.standing
        facts = measure_again(self._store, self._loop, self._servers)
        self._loop = record(self._store, self._loop, transitions.record_measurement, facts)
        after = self._loop.results.standing
        if after.problems or sum(after.debt.values()) > sum(before.debt.values()):
            self._loop = record(self._store, self._loop, commit_transitions.reject_rewrite)
            raise HookRefusal(f"a git hook rewrote {names}, and with that the work no longer passes.")
        work = self._loop.work
        trees = self._commits.accepted, work.settled_tree, work.best_tree or work.settled_tree
        accepted, settled, best = (self._snapshots.carried(tree, delta)[0] for tree in trees)
        self._loop = record(
            self._store, self._loop, commit_transitions.accept_rewrite, accepted, settled, best
        )
        self._take_stock()

    def _record(self, contents: Contents, began: str) -> None:
        commits, head, loop = self._commits, self._head.commit, self._loop
        comparison = clone.compare_clone(self._store.project, loop, contents)
        missing, cautions = contents.missing | comparison.missing, contents.cautions | comparison.cautions
        still_open = {*missing, *self._snapshots.delta(commits.accepted, commits.work)}
        delivered = commits.but(
            tree=self._snapshots.overlaid(commits.accepted, commits.tree, set(contents.missing)),
            mixed=tuple(path for path in commits.mixed if path in still_open),
            head=head,
            owed=(),
            refusal="",
            missing=missing,
            broken_clone=comparison.failure,
            unpushed=NOT_YET if commits.push and head else "",
        )
        transition = (
            commit_transitions.record_commit if head != began else commit_transitions.record_nothing_to_commit
        )
        self._loop = record(self._store, loop, transition, delivered, cautions, comparison.note)
        if head != began:
            self._emit("commit", commit=head, subject=self._repository.subject_of(head))
        news = [f"About {p}: {text}" for p, text in cautions.items() if p not in loop.results.cautions]
        failures = delivered.but(unpushed="").failures
        news += (f"Not delivered: {text}" for text in failures if text not in loop.undelivered)
        for text in news[:_MOST_WARNINGS]:
            self._emit("warning", text=text)

    def _push(self) -> None:
        try:
            push(self._store.project, self._loop)
        except LoopctlError as error:
            self._emit("warning", text=f"Not pushed: {explain(error)}")
            self._loop = record(
                self._store, self._loop, commit_transitions.record_push_failure, explain(error)
            )
        else:
            self._loop = record(self._store, self._loop, commit_transitions.record_push)

    def _take_stock(self) -> None:
        self._loop = take_stock(self._store, self._loop).unobstructed().loop
