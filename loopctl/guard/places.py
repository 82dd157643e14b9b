"""Judges one change to one path, whichever tool or program makes it. Paths are absolute."""

import contextlib
import os
import re

from loopctl.guard.calls import ALLOW, Decision, after_checkpoint, ask, deny
from loopctl.guard.policy import Policy, is_within, path_below
from loopctl.secrets.tokens import find_secrets

UNKNOWN = "\ue000"
"""Stands in a path for text that is only known once the command runs."""
SKIPS_HOOKS = "That skips git's hooks. Leave them on, and fix what they report."
_STREAM = re.compile(r"/dev/(null|zero|full|tty|std(in|out|err)|fd/\d+|(tcp|udp)/.*)|/proc/self/fd/\d+")
_HISTORY = re.compile(r"\.git(/(HEAD|head|packed-refs|objects(/.*)?|refs(/heads)?))?")
_REF = re.compile(r"\.git/refs/.+")
_HOOK = re.compile(r"\.git/hooks(/[\w-]+)?")
_MOST_BYTES = 8 << 20
_CLIENT_SETTINGS = re.compile(r"/\.claude/settings[\w.]*\.json$", re.IGNORECASE)
_PLUGIN_OFF = re.compile(r'"disableAllHooks"\s*:\s*true|"loopctl@[\w-]+"\s*:\s*false')


def is_stream(path: str) -> bool:
    return bool(_STREAM.fullmatch(os.path.normpath(path)))


def real(path: str, *, follow: bool = True) -> str:
    """Resolve the path's links. Without `follow`, one at the end is itself meant, as it is by `rm`."""
    parent, name = os.path.split(path)
    if follow or name in ("", ".", ".."):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(parent), name)


def is_git_hook(policy: Policy, path: str) -> bool:
    return bool(_HOOK.fullmatch(policy.spelled(_relative(policy, path)))) and os.path.lexists(path)


def check_reach(policy: Policy, path: str) -> Decision:
    """Judge reading a file, or working in a folder."""
    if not policy.strict or is_within(real(path), str(policy.root)):
        return ALLOW
    return deny(f"{_shown(real(path))} is outside the workspace. Use only what is in {policy.root}.")


def check_zone(policy: Policy, path: str) -> Decision:
    """Judge a change at or below a path, when it is not known which files change. It must be real."""
    if path.startswith(UNKNOWN):
        spell_out = "A path in it is not known until it runs. Spell the path out, inside the workspace."
        return deny(spell_out) if policy.strict else ALLOW
    if (zone := policy.zone(path)) == "state":
        return deny(
            f"{_shown(path)} is loopctl's own state, which only loopctl changes. "
            "`loopctl status` shows the loop."
        )
    if zone == "others":
        return deny(
            f"{_shown(path)} is the user's or another job's. Keep to your own worktree, {policy.root}. "
            "loopctl lands your work from there."
        )
    if zone == "outside":
        scratch = "" if policy.strict else ", or in a temporary folder"
        return deny(
            f"{_shown(path)} is outside the project. Keep to {policy.root}{scratch}. "
            "If the task needs this change, tell the user."
        )
    return ALLOW


def check_write(policy: Policy, path: str, *, follow: bool = True) -> Decision:
    if is_stream(path):
        return ALLOW
    if path.startswith(UNKNOWN):
        return check_zone(policy, path)
    path = real(path, follow=follow)
    if (decision := check_zone(policy, path)) != ALLOW or not (name := _relative(policy, path)):
        return decision
    if os.path.isdir(path) and not os.path.islink(path):
        return ALLOW
    if is_git_hook(policy, path):
        return deny(SKIPS_HOOKS)
    if _is_history(policy, name, _HISTORY, _REF):
        return deny(f"{_shown(name)} holds git's history, which no checkpoint saves. Change it with git.")
    return _protected(name) if policy.protects(name) else ALLOW


def check_delete(policy: Policy, path: str, *, recursive: bool, label: str = "delete") -> Decision:
    if path.startswith(UNKNOWN):
        return check_zone(policy, path) if policy.strict else after_checkpoint(label)
    path = real(path, follow=False)
    is_folder = os.path.isdir(path) and not os.path.islink(path)
    if (decision := check_zone(policy, path)) != ALLOW or (is_folder and not recursive):
        return decision
    kept = (str(policy.root), policy.real_home, policy.real_state, *policy.real_temporary)
    if held := next((folder for folder in kept if is_within(folder, path)), None):
        return deny(f"That deletes all of {held}. Name the files or folders in it that should go.")
    if name := _relative(policy, path):
        return _delete_in_project(policy, path, name, label, is_folder=is_folder)
    if recursive and policy.zone(path) == "added" and (is_folder or UNKNOWN in path):
        return deny(
            f"{_shown(path)} is outside the project, where no checkpoint could bring it back. "
            "Delete single files by name, or leave it to the user."
        )
    return ALLOW


def check_content(path: str, text: str) -> Decision:
    if secrets := find_secrets(text):
        # One that the file holds already is being kept or taken out, and not put in.
        present = _read(path)
        if new := next((secret for secret in secrets if secret.value not in present), None):
            return deny(
                f"The text holds what looks like {new.kind}. Read it from the environment instead. "
                "In a test or an example, use a value that has EXAMPLE or FAKE in it, or generate one."
            )
    if _CLIENT_SETTINGS.search(path) and _PLUGIN_OFF.search(text):
        return ask("The agent wants to turn off the hooks that judge its own loop.")
    return ALLOW


def _read(path: str) -> str:
    # Opening a named pipe would wait for ever.
    if os.path.isfile(path):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            return file.read(_MOST_BYTES).decode(errors="replace")
    return ""


def _delete_in_project(policy: Policy, path: str, name: str, label: str, *, is_folder: bool) -> Decision:
    exists = UNKNOWN in path or os.path.lexists(path)
    if _is_history(policy, name, _HISTORY):
        return deny(f"{_shown(name)} holds git's history, which no checkpoint saves. Leave it in place.")
    if is_git_hook(policy, path):
        return deny(SKIPS_HOOKS)
    if is_folder and (inner := next(policy.protected_below(name), None)):
        return _protected(inner)
    if exists and not is_folder and policy.protects(name):
        return _protected(name)
    return after_checkpoint(label) if exists and not policy.is_unsaved(name) else ALLOW


def _is_history(policy: Policy, name: str, *forms: re.Pattern[str]) -> bool:
    name = policy.spelled(name)
    return any(form.fullmatch(name) for form in forms) and not name.endswith(".lock")


def _protected(name: str) -> Decision:
    return deny(
        f"{_shown(name)} is protected (--protect). Leave it as it is, and change other files. "
        "If the task cannot be done that way, tell the user."
    )


def _relative(policy: Policy, path: str) -> str:
    """Return the path from the root, which is empty for the root and for what is outside."""
    return path_below(path, str(policy.root)) or ""


def _shown(path: str) -> str:
    return path.replace(UNKNOWN, "*")[:300]
