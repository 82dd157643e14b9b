"""Finds the package.json scripts that npm and its kin would run."""

import re
import shlex
from collections.abc import Iterator, Sequence
from posixpath import dirname

from loopctl.source.config.reading import Reader
from loopctl.workspace.json_values import table
from loopctl.workspace.paths import join

MANAGERS = ("npm", "pnpm", "yarn", "bun")
_BATCHES = ("npm-run-all", "run-s", "run-p", "turbo", "lerna")
_FOLDER_FLAGS = ("--prefix", "-C", "--dir", "--cwd")
_MEMBER_FLAGS = ("-w", "--workspace", "--filter", "-F")
_EVERY_MEMBER = {"-r", "--recursive", "--workspaces", "-ws", "turbo", "lerna", *_MEMBER_FLAGS}
_MANIFEST = ("package.json",)


def scripts_run(reader: Reader, folder: str, argv: Sequence[str]) -> list[tuple[str, str]]:
    """Return each script's manifest and text. Empty if the command runs none."""
    if argv[0] not in (*MANAGERS, *_BATCHES):
        return []
    own, names, passed = {argv[0]}, list[str](), list[str]()
    words = iter(argv[1:])
    for word in words:
        flag, _, value = word.partition("=")
        if word == "--":
            passed += words
        elif names and argv[0] in MANAGERS[1:] and flag not in _EVERY_MEMBER:
            passed.append(word)
        elif flag in _FOLDER_FLAGS:
            folder = join(folder, value or next(words, ""))
        elif word.startswith("-"):
            own.add(flag)
            if flag in _MEMBER_FLAGS and not value:
                next(words, "")
        elif word not in ("run", "run-script"):
            names.append("test" if word == "t" else word)
    if argv[0] in MANAGERS:
        names, passed = names[:1], [*names[1:], *passed]
    nearest = reader.nearest(folder, _MANIFEST)
    manifests = [nearest]
    if own & _EVERY_MEMBER:
        inside = f"{dirname(nearest)}/".lstrip("/")
        manifests = [path for path in reader.named(_MANIFEST) if path != nearest and path.startswith(inside)]
    return [(path, text) for path in manifests for text in _texts(reader, path, names, passed)]


def _texts(reader: Reader, path: str, names: list[str], passed: list[str]) -> Iterator[str]:
    scripts = table(reader.value(path), "scripts")
    for wanted in names:
        pattern = re.escape(wanted).replace(r"\*\*", ".*").replace(r"\*", "[^:]*")
        for name in (name for name in scripts if re.fullmatch(pattern, name)):
            yield f"{scripts[name]} {shlex.join(passed)}"
            yield from (str(scripts[hook + name]) for hook in ("pre", "post") if hook + name in scripts)
