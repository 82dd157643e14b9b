"""The guard's one entry point."""

import os
from dataclasses import replace

from loopctl.guard.calls import Call, Decision, Delete, Read, Run, Write, strictest
from loopctl.guard.commands import check_line
from loopctl.guard.places import check_content, check_delete, check_reach, check_write
from loopctl.guard.policy import Policy
from loopctl.guard.shell_state import Shell
from loopctl.secrets.tokens import mask_secrets


def decide(policy: Policy, call: Call) -> Decision:
    """Judge a tool call. This looks at the file system, but changes nothing and starts no process."""
    match call:
        case Read(path):
            decision = check_reach(policy, _absolute(policy, path))
        case Write(path, content):
            path = _absolute(policy, path)
            decision = strictest([check_write(policy, path), check_content(path, content)])
        case Delete(path, recursive):
            decision = check_delete(policy, _absolute(policy, path), recursive=recursive)
        case Run(command, cwd):
            known = {"HOME": str(policy.home), **policy.variables}
            shell = Shell(_absolute(policy, cwd), {name: [value] for name, value in known.items()})
            reach = check_reach(policy, shell.cwd)
            decision = strictest([reach, strictest(check_line(policy, command, shell))])
    return replace(decision, reason=mask_secrets(decision.reason)) if decision.reason else decision


def _absolute(policy: Policy, path: str) -> str:
    if path == "~" or path.startswith("~/"):
        path = f"{policy.home}{path[1:]}"
    return os.path.join(policy.root, path.partition("\0")[0])
