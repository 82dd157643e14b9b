"""What a git command would force, skip or throw away."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from loopctl.guard.calls import Decision, after_checkpoint, deny
from loopctl.guard.options import Options, read_options
from loopctl.guard.places import SKIPS_HOOKS, UNKNOWN, check_reach, check_write, check_zone, real
from loopctl.guard.policy import Policy, is_within
from loopctl.guard.programs import check_program
from loopctl.guard.shared_repository import check_shared_repository
from loopctl.guard.shell_state import Shell
from loopctl.workspace.ignores import compile_patterns

_GLOBAL = "-C -c --git-dir --work-tree --namespace --config-env"
_VALUED = {
    "commit": "-m -F -C -c -t --message --file --author --date --fixup --squash --trailer",
    "merge": "-m -F -s -X --message",
    "push": "-o --push-option --repo",
    "clean": "-e --exclude",
    "stash": "-m --message",
    "config": "-f --file --type",
    "clone": "-b -o -c -j --branch --origin --config --depth --filter --reference --jobs --template",
    "init": "-b --initial-branch --template",
    "worktree": "-b -B --reason",
}
_RUN_HOOKS = frozenset({"commit", "push", "merge", "rebase", "am", "pull", "cherry-pick", "revert"})
_CHANGE_FILES = (_RUN_HOOKS - {"push"}) | {"add", "apply", "checkout", "switch", "restore", "reset"}
# The options with which a command throws uncommitted work away.
_DISCARDING = {
    "reset": "--hard --merge --keep",
    "switch": "-f --force --discard-changes",
    **dict.fromkeys(("read-tree", "apply"), "-u -R --reverse"),
    **dict.fromkeys(_RUN_HOOKS, "--abort --skip"),
}
# The values with which hook managers stand aside.
_HOOKS_OFF = {
    "HUSKY": "0",
    "HUSKY_SKIP_HOOKS": "1|true",
    "LEFTHOOK": "0|false",
    "LEFTHOOK_EXCLUDE": ".+",
    "SKIP": ".+",
    "SKIP_SIMPLE_GIT_HOOKS": "1",
    "OVERCOMMIT_DISABLE": "1",
}
_HOOKS_PATH = "core.hookspath"
_HOOK_NAME = re.compile(r"(pre|post|prepare)-[a-z-]+|(commit|applypatch)-msg")


def check_git(policy: Policy, shell: Shell, words: Sequence[str]) -> Iterator[Decision]:
    front = read_options(words, _GLOBAL, stop=True)
    if not front.operands:
        return
    verb, *rest = front.operands
    options = read_options(rest, _VALUED.get(verb, ""), attached="-S -u" if verb == "commit" else "")
    if options.has("-h --help --dry-run") or (verb in ("push", "clean", "rm", "mv") and options.has("-n")):
        return
    shell = shell.copy()
    for folder in front.values("-C"):
        shell.enter(folder)
        yield check_reach(policy, shell.cwd)
    yield check_shared_repository(policy, shell, front)
    if verb in _RUN_HOOKS and _skips_hooks(shell, front.values("-c --config-env"), verb, options):
        yield deny(SKIPS_HOOKS)
    if verb == "push":
        yield from _push(options)
        if policy.holds_pushes:
            yield deny("The work has a shortcut that the user has not allowed, so it must not be pushed yet.")
    elif verb == "config":
        yield from _config(policy, shell, options)
    elif verb in ("rm", "mv") and not options.has("--cached"):
        yield from check_program(policy, shell, verb, [word for word in rest if word != "."], whole=True)
    for folder in _created(verb, options.operands):
        yield check_write(policy, shell.path(folder))
    discards = _discards(verb, options)
    if discards or verb in _CHANGE_FILES:
        tree = shell.path([*front.values("--work-tree"), *shell.variables.get("GIT_WORK_TREE", ["."])][0])
        tree = tree if tree.startswith(UNKNOWN) else real(tree)
        yield check_zone(policy, tree)
        if discards:
            yield from _discard(policy, tree, verb, options)


def _skips_hooks(shell: Shell, settings: Sequence[str], verb: str, options: Options) -> bool:
    # Git takes any abbreviation that fits only one option.
    if options.has("--no-veri --no-verif --no-verify") or (verb in ("commit", "am") and options.has("-n")):
        return True
    passed = [values[0] for name, values in shell.variables.items() if name.startswith("GIT_CONFIG_")]
    return any(_HOOKS_PATH in setting.lower() for setting in (*settings, *passed)) or any(
        re.fullmatch(off, shell.variables.get(name, [""])[0]) for name, off in _HOOKS_OFF.items()
    )


def _push(options: Options) -> Iterator[Decision]:
    is_forced = options.has("-f --force --mirror") or options.has_prefix("--force-w")
    if is_forced or any(ref.startswith("+") for ref in options.operands):
        yield deny(
            "A force-push overwrites history that no checkpoint holds. "
            "Add a new commit and push that, or push to a new branch."
        )
    if options.has("-d --delete --prune") or any(re.match(":.", ref) for ref in options.operands):
        yield deny("That deletes a remote branch or tag, which no checkpoint holds. Leave it to the user.")


def _config(policy: Policy, shell: Shell, options: Options) -> Iterator[Decision]:
    verb = options.operands[0] if options.operands[:1] in (["get"], ["set"], ["unset"], ["list"]) else ""
    key, *values = options.operands[bool(verb) :] or [""]
    removes = verb == "unset" or options.has("--unset --unset-all --remove-section")
    if verb == "get" or options.has_prefix("--get") or not (values or removes):
        return
    # Pointing git at a folder in the project is how hooks are installed.
    if key.lower() == _HOOKS_PATH:
        if removes or not values[0] or policy.zone(folder := real(shell.path(values[0]))) != "project":
            yield deny(SKIPS_HOOKS)
        elif not (os.path.isdir(folder) and any(map(_HOOK_NAME.fullmatch, os.listdir(folder)))):
            yield deny(
                "That folder holds no hooks, so git would run none. Put them there in an earlier command."
            )
    if options.has("--global --system"):
        yield deny("That changes git's settings outside the project. Leave out --global, or use `git -c`.")
    for file in options.values("-f --file"):
        yield check_write(policy, shell.path(file))


def _created(verb: str, operands: Sequence[str]) -> Sequence[str]:
    match [verb, *operands]:
        case ["clone", _, folder] | ["init", folder] | ["worktree", "add", folder, *_]:
            return [folder]
        case ["clone", _] | ["init"]:
            return ["."]
        case _:
            return []


def _discards(verb: str, options: Options) -> bool:
    """Tell whether the command may take uncommitted work out of the working tree."""
    if verb in _DISCARDING:
        return options.has(_DISCARDING[verb])
    if verb in ("checkout", "checkout-index"):
        return options.has("-f --force") or not options.has("-b -B")
    if verb == "restore":
        return options.has("-W --worktree") or not options.has("-S --staged")
    if verb == "stash":
        return options.operands[:1] not in (["list"], ["show"], ["pop"], ["apply"], ["drop"], ["create"])
    return verb == "clean" or (verb == "rm" and not options.has("--cached"))


def _discard(policy: Policy, tree: str, verb: str, options: Options) -> Iterator[Decision]:
    zone = "project" if tree.startswith(UNKNOWN) else policy.zone(tree)
    if zone == "added" and (verb == "clean" or options.has("--hard")):
        yield deny(f"{tree} is outside the project, where no checkpoint could undo this. Use `git stash`.")
    if zone != "project":
        return
    flags = {"clean": "-x -X", "stash": "-a --all"}.get(verb, "")
    if options.has(flags):
        for name in filter(policy.is_unsaved, policy.protected_by_name()):
            if _sweeps(tree, verb, options, f"{policy.root}/{name}"):
                yield deny(
                    f"That deletes {name}, which is protected and in no checkpoint. Leave out {flags[:2]}."
                )
    yield after_checkpoint(f"git-{verb}")


def _sweeps(tree: str, verb: str, options: Options, path: str) -> bool:
    """Tell whether `clean` or `stash`, told to take ignored files, takes this one."""
    named = options.operands
    if verb == "stash":
        named = [] if named[:1] == ["save"] else named[named[:1] == ["push"] :]
    if patterns := options.values("-e --exclude"):
        ignored = compile_patterns(patterns).verdict(os.path.relpath(path, tree))
        # -X takes what is ignored, so there it is a negated pattern that spares a file.
        if ignored is (not options.has("-X")):
            return False
    places = [os.path.normpath(os.path.join(tree, operand)) for operand in named or ["."] * (verb == "clean")]
    return not places or any(is_within(path, place) or fnmatchcase(path, place) for place in places)
