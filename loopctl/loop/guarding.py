"""The guard, under a loop's own terms."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from loopctl.errors import explain
from loopctl.guard.calls import Call, Decision, deny
from loopctl.guard.decide import decide
from loopctl.guard.policy import SYSTEM_TEMPORARY, Policy
from loopctl.loop.checkpoints import save_before
from loopctl.model.findings import count, flatten
from loopctl.model.loop import Loop
from loopctl.workspace.project import worktrees_folder
from loopctl.workspace.store import Store

_TEMPORARY = ("TMPDIR", "TMP", "TEMP", "CLAUDE_CODE_TMPDIR")


def policy_for(
    store: Store,
    loop: Loop,
    environment: Mapping[str, str],
    *,
    notes: Sequence[Path] = (),
    added: Callable[[], Sequence[Path]] = tuple,
) -> Policy:
    """Return the guard's policy for this loop. `environment` is the one that the agent's commands run in."""
    # Only paths matter. The user's own switches, such as HUSKY=0, are not the agent's doing.
    paths = {name: value for name, value in environment.items() if value.startswith("/") and name != "OLDPWD"}
    protect = () if "protected" in loop.terms.criteria.allow else loop.terms.criteria.protect
    damaged = (p for p, found in loop.results.files.items() if any(f.rule == "protected" for f in found))
    origin = Path(loop.host.assignment.origin) if loop.host.assignment else None
    return Policy(
        root=store.project.root,
        home=Path(paths.get("HOME") or Path.home()),
        state=store.project.home,
        protect=protect,
        ignore=loop.terms.scope.ignore,
        to_repair=frozenset(damaged if protect else ()),
        holds_pushes=bool(loop.unsettled or count(flatten(loop.results.files), "shortcut")),
        blocklist=loop.terms.blocklist,
        temporary=[*SYSTEM_TEMPORARY, *(Path(paths[name]) for name in _TEMPORARY if name in paths), *notes],
        added=added,
        variables=paths,
        others=(origin, worktrees_folder(origin).resolve()) if origin else (),
    )


def vet(store: Store, loop: Loop, policy: Policy, call: Call) -> Decision:
    """Return the guard's decision, once any checkpoint that it calls for has been taken."""
    decision = decide(policy, call)
    if decision.checkpoint:
        try:
            save_before(store, loop, decision.checkpoint)
        except Exception as error:
            return deny(f"That may destroy files, and no checkpoint could be taken first: {explain(error)}")
    return decision
