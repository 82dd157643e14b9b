"""The files that well-known programs write or delete, read from their arguments."""

import filecmp
import itertools
import os
import re
from collections.abc import Iterator, Sequence

from loopctl.guard import places
from loopctl.guard.calls import Decision, deny
from loopctl.guard.find_command import found_by, protected_among
from loopctl.guard.options import Options, read_options
from loopctl.guard.places import SKIPS_HOOKS, UNKNOWN, check_delete, check_write, check_zone, real
from loopctl.guard.policy import Policy
from loopctl.guard.shell_state import UNSET, Shell

_DELETERS = frozenset({"rm", "unlink", "shred", "rimraf", "trash", "trash-put"})
_COPIERS = {
    **dict.fromkeys(("cp", "mv", "ln"), "-t -S --target-directory --suffix"),
    "install": "-t -S -m -o -g --target-directory --mode --owner --group",
    "rsync": "-e -f --rsh --exclude --include --filter --exclude-from --include-from --files-from",
    "scp": "-i -P -o -F -J",
}
# These write every operand. With each are its options that take a value.
_WRITERS = {"tee": "", "sponge": "", "touch": "-d -r -t --date --reference", "truncate": "-s -r --size"}
# The options that name a file to write, and other options that take a value.
_OUTPUTS = {
    "curl": ("-o --output -D --dump-header -c --cookie-jar", "-H -d -X -u -w -A -F -b -e -m -T -x"),
    "wget": ("-O --output-document -o -a", "-P -U -T -t"),
    "sort": ("-o --output", "-k -t -S -T"),
    "ssh-keygen": ("-f", "-t -b -C -N"),
}
_PATCH = "-o --output -i --input -p --strip -d --directory -r -F -B -z -V -D"
_ZIP = "-b -n -t -P -O -Z -s --out"
# These put a packed or unpacked file in each operand's place.
_PACKERS = re.compile(r"g(un)?zip|b(un)?zip2|(un)?(xz|lzma|zstd|pigz|compress)")
_MOST_COPIES = 2000
_DISK_TOOLS = re.compile(r"mkfs(\.\w+)?|mke2fs|mkswap|wipefs|blkdiscard")


def written_by(name: str, words: Sequence[str]) -> list[str]:
    """Return the files whose content the program sets, other than by copying."""
    if name in _WRITERS:
        return read_options(words, _WRITERS[name]).operands
    if name in _OUTPUTS and not (name == "ssh-keygen" and read_options(words, "-f -C -N").has("-l -y -F")):
        outputs, others = _OUTPUTS[name]
        return [path for path in read_options(words, f"{outputs} {others}").values(outputs) if path != "-"]
    if name == "patch":
        options = read_options(words, _PATCH)
        folder = [*options.values("-d --directory"), "."][0]
        paths = options.values("-o --output") or options.operands[:1]
        is_idle = options.has("--dry-run -v --version --help")
        return [] if is_idle else [os.path.join(folder, path) for path in paths if path != "-"] or [folder]
    if name == "zip":
        options = read_options(words, _ZIP)
        paths = [] if "-sf" in words else options.values("-O --out") or options.operands[:1]
        return [path for path in paths if path != "-"]
    if name == "dd":
        return [word[3:] for word in words if word.startswith("of=")]
    if _DISK_TOOLS.fullmatch(name):
        return [word for word in words if word.startswith("/")]
    if name in ("sed", "gsed", "perl", "ruby"):
        scripts = "-e -f --expression --file" if name.endswith("sed") else "-e -E"
        options = read_options(words, scripts, attached="-i -I -M")
        # BSD sed takes the backup's suffix as a word of its own, which is mostly empty.
        operands = [operand for operand in options.operands if operand]
        return operands[0 if options.has(scripts) else 1 :] if options.has("-i --in-place") else []
    if name in ("awk", "gawk"):
        options = read_options(words, "-i -v -F -f")
        return (
            options.operands[0 if options.has("-f") else 1 :] if options.values("-i") == ["inplace"] else []
        )
    return []


def check_program(
    policy: Policy, shell: Shell, name: str, words: Sequence[str], *, whole: bool = False
) -> Iterator[Decision]:
    """Judge a program's changes to files. With `whole`, a folder stands for all that is in it."""
    for path in written_by(name, words):
        yield check_write(policy, shell.path(path))
    if name in _DELETERS:
        options = read_options(words, "-n -s" if name == "shred" else "")
        recursive = whole or options.has("-r -R --recursive") or name not in ("rm", "unlink", "shred")
        yield from _delete(policy, shell, options.operands, name, recursive=recursive)
    elif name == "find" and "-delete" in words:
        paths = [*found_by(words)[0], *protected_among(policy, shell.path, words)]
        yield from _delete(policy, shell, paths, name, recursive=True)
    elif _PACKERS.fullmatch(name):
        yield from _pack(policy, shell, name, read_options(words, "-S -T -o -p --suffix"))
    elif name in _COPIERS:
        yield from _copy(policy, shell, name, read_options(words, _COPIERS[name]))
    elif name in ("chmod", "chown", "chgrp"):
        yield from _change_mode(policy, shell, name, words)
    else:
        for folder in _folders_changed(name, words):
            path = shell.path(folder)
            if not places.is_stream(path) and not (name == "mkdir" and os.path.isdir(path)):
                yield check_zone(policy, path if path.startswith(UNKNOWN) else real(path))


def _delete(
    policy: Policy, shell: Shell, paths: Sequence[str], label: str, *, recursive: bool
) -> Iterator[Decision]:
    for path in filter(None, paths):
        if recursive and path.startswith(UNSET) and re.fullmatch(r"/+\*?", path.removeprefix(UNSET)):
            yield deny(
                "If that variable is empty, this deletes everything from / down. "
                "Spell the path out, or write the variable as ${NAME:?}."
            )
        yield check_delete(policy, shell.path(path), recursive=recursive, label=label)


def _pack(policy: Policy, shell: Shell, name: str, options: Options) -> Iterator[Decision]:
    if options.has("-c -t -l --stdout --to-stdout --test --list"):
        return
    paths = [path for path in options.operands if path != "-"]
    for path in options.values("-o") or [f"{path}.{UNKNOWN}" for path in paths]:
        yield check_write(policy, shell.path(path))
    if options.has("--rm") if name.endswith("zstd") else not options.has("-k --keep"):
        yield from _delete(policy, shell, paths, name, recursive=options.has("-r --recursive"))


def _copy(policy: Policy, shell: Shell, name: str, options: Options) -> Iterator[Decision]:
    sources, folders = options.operands, options.values("-t --target-directory" * (name != "rsync"))
    if name == "install" and options.has("-d"):
        yield from check_program(policy, shell, "mkdir", sources)
        return
    if name == "rsync" and options.has("-n --dry-run"):
        return
    if folders or (name == "ln" and len(sources) == 1):
        target = [*folders, "."][0]
    elif len(sources) > 1:
        *sources, target = sources
    else:
        return
    if name == "mv" or options.has("--remove-source-files"):
        yield from _delete(policy, shell, sources, name, recursive=True)
    if name in ("rsync", "scp") and re.match(r"[^/]+:", target):
        return
    path = shell.path(target)
    is_itself = options.has("-T --no-target-directory") or (name == "ln" and options.has("-n -h"))
    is_folder = not is_itself and (bool(folders) or target.endswith("/") or os.path.isdir(path))
    for source in sources:
        # To rsync, a closing slash means what is in the folder.
        base = os.path.basename(source if name == "rsync" else source.rstrip("/"))
        written = os.path.join(path, base) if is_folder else path
        yield check_write(policy, written, follow=name not in ("mv", "ln", "install"))
        is_selective = options.has("--exclude --exclude-from --filter --files-from -f") and name == "rsync"
        if policy.protect and name != "ln" and not is_selective and policy.zone(real(written)) == "project":
            yield from (check_write(policy, each) for each in _copies(shell.path(source), written))
        if options.has_prefix("--del"):
            yield check_delete(policy, os.path.join(written, UNKNOWN), recursive=True, label=name)


def _copies(source: str, target: str) -> Iterator[str]:
    """Yield the files that change when a folder is copied."""
    if not os.path.lexists(source) and os.path.isdir(target):
        yield os.path.join(target, UNKNOWN)
    files = (os.path.join(parent, name) for parent, _, names in os.walk(source) for name in names)
    for file in itertools.islice(files, _MOST_COPIES):
        copy = os.path.join(target, os.path.relpath(file, source))
        if not (os.access(file, os.R_OK) and os.access(copy, os.R_OK) and filecmp.cmp(file, copy)):
            yield copy


def _change_mode(policy: Policy, shell: Shell, name: str, words: Sequence[str]) -> Iterator[Decision]:
    # A mode such as -x looks like an option.
    operands = [word for word in words if not re.fullmatch(r"-[RfvchHLP]+|--.*", word)]
    for path in map(shell.path, operands[1:]):
        if not places.is_git_hook(policy, real(path)):
            yield check_write(policy, path)
        elif name == "chmod" and re.search(r"-\w*x|^0?[0246]\d\d$", operands[0]):
            yield deny(SKIPS_HOOKS)


def _folders_changed(name: str, words: Sequence[str]) -> list[str]:
    if name in ("mkdir", "rmdir"):
        return read_options(words, "-m --mode").operands
    if name == "unzip" and not (options := read_options(words, "-d -P")).has("-l -p -t -v -Z"):
        return options.values("-d") or ["."]
    if name == "tar" and words:
        # Its first word is options even without a dash.
        first = words[0] if words[0].startswith("-") else f"-{words[0]}"
        options = read_options([first, *words[1:]], "-f -C -T -X --file --directory --exclude")
        if options.has("-x --extract") and not options.has("-O --to-stdout"):
            return options.values("-C --directory") or ["."]
        if options.has("-c -r -u --create"):
            return [path for path in options.values("-f --file") if path != "-"]
    if name == "wget":
        return read_options(words, "-P -O --directory-prefix").values("-P --directory-prefix")
    return []
