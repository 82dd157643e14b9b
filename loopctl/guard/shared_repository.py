"""Git commands that reach from a job's worktree into the repository that it shares with the user.

Only HEAD, the index and the files are a worktree's own. Branches, tags, settings and the stash are not.
"""

import os
import re
from pathlib import Path

from loopctl.guard.calls import ALLOW, Decision, deny
from loopctl.guard.options import Options, read_options
from loopctl.guard.places import UNKNOWN, check_zone, real
from loopctl.guard.policy import Policy
from loopctl.guard.shell_state import Shell
from loopctl.workspace.file_names import is_same_entry

_VALUED = (
    "--contains --no-contains --merged --no-merged --points-at --format --sort --onto --type --depth "
    "--exec --strategy --strategy-option"
)
_VALUED_BY_VERB = {"rebase": "-x -s -X", "update-ref": "-m", "stash": "-m"}
_LISTING = "-l --list --contains --no-contains --merged --no-merged --points-at"
_READING = frozenset(
    {"blame", "cat-file", "describe", "diff", "for-each-ref", "grep", "log", "ls-files", "ls-tree"}
    | {"merge-base", "rev-list", "rev-parse", "shortlog", "show", "show-ref", "status"}
    | {"check-attr", "check-ignore", "cherry", "diff-files", "diff-index", "diff-tree", "ls-remote"}
    | {"name-rev", "range-diff", "show-branch", "version"}
)
# HEAD, a commit, a glob or a deleted file. A branch that looks like one is put right afterwards.
_NO_BRANCH = re.compile(r"(\w+_)?HEAD|[0-9a-f]{7,64}|.*[~^:*?\[].*|.*(/|\.[a-z]+)")
# For each verb, the words after it with which it only reads. An empty one stands for none.
_READS_WITH = {
    "stash": ("list", "show", "create"),
    "worktree": ("", "list"),
    "remote": ("", "show", "get-url", "update"),
    "notes": ("", "list", "show"),
    "replace": ("",),
}
_REMEDIES = {
    "stash": "To set changes aside, commit them here, or save `git diff` in a temporary file.",
    "checkout": "To put a file back, use `git restore FILE`.",
    "worktree": "For another version's files, unpack `git archive COMMIT` in a temporary folder.",
    "config": "Use `git -c NAME=VALUE` for one command.",
}


def check_shared_repository(policy: Policy, shell: Shell, front: Options) -> Decision:
    """Judge a git command. `front` has git's own options, and then the verb and its words as operands."""
    verb, *words = front.operands
    if not policy.others or verb in _READING:
        return ALLOW
    named = [*front.values("--git-dir"), *shell.variables.get("GIT_DIR", ()), "."][0]
    place = str(policy.root) if UNKNOWN in (path := shell.path(named)) else real(path)
    options = read_options(words, f"{_VALUED} {_VALUED_BY_VERB.get(verb, '')}")
    if policy.zone(place) == "others":
        only_lists = verb in ("branch", "tag", "config", "reflog", *_READS_WITH)
        return (
            ALLOW if only_lists and not _changes_shared(shell, verb, options) else check_zone(policy, place)
        )
    if not _is_in_worktree(policy, place) or (verb == "checkout" and "--" in words[:-1]):
        return ALLOW
    if not _changes_shared(shell, verb, options):
        return ALLOW
    remedy = _REMEDIES.get(verb, "Stay on this detached HEAD and change the files: loopctl lands your work.")
    return deny(
        f"This worktree shares its branches, tags, settings and stash with the user and with other jobs, "
        f"and that `git {verb}` would change or take over one of them. {remedy}"
    )


def _is_in_worktree(policy: Policy, place: str) -> bool:
    """Tell whether git would find the worktree's repository there, and not one that lies within it."""
    folders = (Path(place), *Path(place).parents)
    top = next((each for each in folders if os.path.lexists(each / ".git")), None)
    return top is not None and is_same_entry(top, policy.root)


def _changes_shared(shell: Shell, verb: str, options: Options) -> bool:
    operands = options.operands
    first = operands[0] if operands else ""
    match verb:
        case "branch" | "tag":
            return bool(operands) and not options.has(_LISTING)
        case "switch":
            return not options.has("-d --detach")
        case "checkout":
            is_file = os.path.lexists(shell.path(first))
            may_be_branch = len(operands) == 1 and not (
                is_file or _NO_BRANCH.fullmatch(first) or options.has("--detach")
            )
            return may_be_branch or options.has("-b -B --orphan -t --track")
        case "rebase":
            return options.has("--update-refs") or operands[1:] not in ([], ["HEAD"])
        case "update-ref":
            return first != "HEAD"
        case "symbolic-ref":
            return len(operands) > 1 or options.has("-d --delete")
        case "fetch" | "pull":
            return any(":" in refspec for refspec in operands[1:])
        case "reflog":
            return first in ("expire", "delete", "drop")
        case "config":
            reads = first in ("get", "list") or options.has_prefix("--get")
            writes = len(operands) > 1 or options.has("--unset --unset-all --remove-section")
            return writes and not (reads or options.has("-f --file"))
        case _ if verb in _READS_WITH:
            return first not in _READS_WITH[verb]
        case _:
            return verb in ("push", "gc", "prune", "filter-branch", "filter-repo")
