"""Programs that only run another program, and how to find that one among their arguments."""

import re
from dataclasses import dataclass, replace

from loopctl.shell.syntax import Assignment, Command, Word, Wrapper

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish"})
_PYTHON = re.compile(r"(python|pypy)[\d.]*")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=")
FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")


@dataclass(frozen=True)
class _Form:
    valued: str = ""
    """Options that take the next word."""
    folder: str = ""
    """Those that take the folder to run in."""
    operands: int = 0
    inert: str = ""
    """Options with which it runs nothing."""


_UV = _Form(
    "--with --with-editable --with-requirements --python -p --project --package --extra --group --from "
    "--only-group --no-group --env-file --index --index-url -w",
    "--directory",
)
_WITHOUT_OPTIONS = ("cross-env", "builtin", "busybox", "nohup", "setsid", "pipenv run", "bundle exec")
_FORMS = {
    **dict.fromkeys(_WITHOUT_OPTIONS, _Form()),
    "sudo": _Form("-u -g -h -p -r -t -C -T -U --user --group", "-D --chdir", inert="-l -v"),
    "doas": _Form("-u -C"),
    "env": _Form("-u --unset", "-C --chdir"),
    "command": _Form(inert="-v -V"),
    "exec": _Form("-a"),
    "time": _Form("-f -o --format --output"),
    "nice": _Form("-n --adjustment"),
    "ionice": _Form("-c -n"),
    "stdbuf": _Form("-i -o -e"),
    "timeout": _Form("-s -k --signal --kill-after", operands=1),
    "flock": _Form("-w -E --timeout", operands=1, inert="-c"),
    "xargs": _Form("-I -n -P -L -d -E -s -a --max-args --max-procs --delimiter --arg-file"),
    "xvfb-run": _Form("-s -n"),
    **dict.fromkeys(("npx", "bunx", "npm exec", "yarn dlx"), _Form("-p --package -w --workspace --prefix")),
    **dict.fromkeys(("pnpm exec", "pnpm dlx"), _Form("--filter -F --package", "-C --dir")),
    **dict.fromkeys(("uv run", "uv tool run", "uvx"), _UV),
    "yarn exec": _Form(folder="--cwd"),
    "pipx run": _Form("--spec --python"),
    "poetry run": _Form("-P --project", "-C --directory"),
    "pdm run": _Form("-p --project"),
    "hatch run": _Form("-e --env"),
    "conda run": _Form("-n --name -p --prefix", "--cwd"),
    "python -m": _Form("-W -X", inert="-c"),
}
_PROGRAMS = {name.split()[0] for name in _FORMS}


def is_python(name: str) -> bool:
    return bool(_PYTHON.fullmatch(name))


def peel(command: Command) -> Command:
    """Return the command that is left when its wrappers are taken off."""
    while command.words:
        program = "python" if is_python(command.name) else command.name
        names = [name for name in _FORMS if name.split()[0] == program] if program in _PROGRAMS else []
        inner = next(filter(None, (_unwrap(command, name) for name in names)), None)
        if inner is None:
            break
        command = inner
    return command


def _unwrap(command: Command, name: str) -> Command | None:
    form, wanted, words = _FORMS[name], name.split()[1:], command.words
    operands, folder, assignments, at = form.operands, None, list(command.assignments), 1
    while at < len(words):
        text = words[at].text
        option, equals, _ = text.partition("=")
        if wanted and text == wanted[0]:
            wanted = wanted[1:]
        elif text in form.inert.split():
            return None
        elif option in form.folder.split() and (equals or at + 1 < len(words)):
            folder = words[at].after(len(option) + 1) if equals else words[at := at + 1]
        elif text.startswith("-"):
            at += text in form.valued.split()
        elif wanted:
            return None
        elif found := _ASSIGNMENT.match(text):
            assignments.append(Assignment(found[1], (words[at].after(found.end()),)))
        elif operands:
            operands -= 1
        else:
            wrappers = (*command.wrappers, Wrapper(name, words[1:at], folder))
            return replace(command, words=words[at:], assignments=tuple(assignments), wrappers=wrappers)
        at += 1
    return None


def script_of(command: Command) -> Word | None:
    """Return the text that `eval`, `trap` or a shell is given to run."""
    words = command.words[1:]
    if command.name == "eval" and words:
        space = replace(words[0].parts[0], kind="text", text=" ", commands=())
        return Word(tuple(part for word in words for part in (space, *word.parts))[1:])
    if command.name == "trap" and len(words) > 1 and not words[0].text.startswith("-"):
        return words[0]
    if command.name not in SHELLS:
        return None
    flags, at = "", 0
    while at < len(words) and (text := words[at].text).startswith(("-", "+")):
        flags += "" if text.startswith("--") else text
        at += 2 if re.fullmatch(r"[-+]\w*[oO]|--rcfile|--init-file", text) else 1
    if "n" in flags:
        return None
    if "c" in flags:
        return words[at] if at < len(words) else None
    return command.document if at >= len(words) or "s" in flags else None


def run_by_find(command: Command) -> list[Command]:
    """Return the commands that `find` runs, each wrapped in `find` with its words up to the first action."""
    texts = [word.text for word in command.words]
    starts = [at for at, text in enumerate(texts) if text in FIND_ACTIONS] if command.name == "find" else []
    found: list[Command] = []
    for start in starts:
        end = next((at for at in range(start, len(texts)) if texts[at] in (";", "+")), len(texts))
        wrappers = (*command.wrappers, Wrapper("find", command.words[1 : starts[0]]))
        words = command.words[start + 1 : end]
        found.append(replace(command, words=words, wrappers=wrappers, redirections=()))
    return found
