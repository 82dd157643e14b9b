"""Finds a project's JavaScript and TypeScript suites: the test script of each package, or else its runner."""

import fnmatch
import re
import shlex
from collections.abc import Iterator, Sequence

from loopctl.toolkit.folders import is_within
from loopctl.toolkit.survey import Found, Survey, relative
from loopctl.workspace.json_values import Data
from loopctl.workspace.paths import upwards

MANIFEST = "package.json"
LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_SCRIPTS = ("test", "test:unit", "test:run", "test:ci", "test-unit", "unit", "tests")
_TEST_FILE = re.compile(
    r"(?:(?:^|[/._-])(?:test|spec)|(?:^|/)(?:(?:__tests__|tests?|spec)/.*|test-[^/]*))\.(?:[cm]?[jt]s|[jt]sx)$"
)
_NOTHING = re.compile(r"\s*(?:(?:echo\b[^&|;]*|exit \d+|true|:)\s*(?:&&|;|\|\||$)\s*)*")
_END_TO_END = re.compile(r"(?<!!)\b(?:playwright test|cypress (?:run|open)|wdio|nightwatch|testcafe|detox)\b")
_WATCHES = re.compile(r"--watch(?:All)?(?![\w-]|[= ]false)|\b(?:nodemon|mocha\b[^&|;]* -w)\b|--ui\b")
# loopctl's reporter ends the watch mode of these.
_TAMED = re.compile(r"\b(?:jest|vitest|react-scripts)\b(?!.*--ui\b)")
_FANS_OUT = re.compile(
    r"\b(?:turbo|nx|lerna|cd|workspaces?)\s|--(?:workspaces?|ws|recursive|filter|prefix|cwd|dir)\b"
    r"|\b(?:p?npm|bun)\b[^&|;]* -(?:r|ws?|F|C)\b"
)
_RUNS_A_FILE = re.compile(r"(?:node|tsx|sh|bash) [\w./]")
_IMPORTS_RUNNER = re.compile(r"""(?:from|require\()\s*["'](node:test|bun:test|vitest|@playwright/test)["']""")


def find_suites(survey: Survey) -> Iterator[Found]:
    """Yield a suite for each package with tests. The tests of one with no script are its workspace's."""
    files = survey.named(_TEST_FILE)
    manifests = survey.named(re.compile(r"(?:^|/)package\.json$"))
    scripts = {package: _chosen_script(survey, package) for package in survey.by_package(manifests, MANIFEST)}
    own: dict[str, list[str]] = {package: [] for package in scripts}
    for path in files:
        around = [*survey.packages_around(path, MANIFEST), survey.top]
        own.setdefault(next(filter(scripts.get, around), around[0]), []).append(path)
    for package, mine in sorted(own.items()):
        inner = [path for path in files if is_within(path, package)]
        if name := scripts.get(package):
            script = _expanded(survey, package, name)
            if _FANS_OUT.search(script):
                members = (each for each in scripts if each != package and is_within(each, package))
                if not all(_is_fit(_expanded(survey, member, "test")) for member in members):
                    continue
                mine = inner
            if mine or _RUNS_A_FILE.match(script):
                yield Found(package, _script_command(survey, package, name), mine)
        elif real := [path for path in mine if survey.has_tests(path)]:
            others = [path for path in inner if path not in mine]
            yield Found(package, _runner_command(survey, package, real, others), real)


def guess(survey: Survey) -> Found | None:
    """Take the package's test script, though it has no test yet."""
    name = _chosen_script(survey, survey.top)
    return Found(survey.top, _script_command(survey, survey.top, name), ()) if name else None


def _manifest(survey: Survey, package: str) -> Data:
    return Data.parse(survey.read(package, MANIFEST))


def _chosen_script(survey: Survey, package: str) -> str:
    scripts = _manifest(survey, package)["scripts"]
    real = (name for name in _SCRIPTS if not _NOTHING.fullmatch(scripts[name].text))
    return next((name for name in real if _is_fit(_expanded(survey, package, name))), "")


def _is_fit(script: str) -> bool:
    """Tell whether it ends by itself, and needs no browser and server."""
    steps = script.split("\n")
    return not any(_END_TO_END.search(s) or (_WATCHES.search(s) and not _TAMED.search(s)) for s in steps)


def _expanded(survey: Survey, package: str, name: str) -> str:
    """Return a script and those that it runs, one to a line."""
    scripts = _manifest(survey, package)["scripts"]
    names = [name]
    for each in names:
        steps = re.findall(
            r"\b(?:p?npm|yarn|bun run|run-[sp]|concurrently|node --run)\b[^&|;]*", scripts[each].text
        )
        for word in re.findall(r"[\w*][\w:*.-]*", " ".join(steps).replace("npm:", "")):
            names += [other for other in fnmatch.filter(scripts.table, word) if other not in names]
    return "\n".join(scripts[each].text for each in names)


def _script_command(survey: Survey, package: str, name: str) -> str:
    manager = _package_manager(survey, package)
    # `bun test` is Bun's own runner, whatever the script says.
    command = f"{manager} test" if name == "test" and manager != "bun" else f"{manager} run {name}"
    if re.fullmatch(r"ng test(?!.*--(?:no-)?watch)[^&|;\n]*", _expanded(survey, package, name)):
        return f"{command}{' --' * (manager == 'npm')} --watch=false"
    return command


def _package_manager(survey: Survey, package: str) -> str:
    """Return the manager that the nearest folder names. In a workspace, only the top package does."""
    for folder in upwards(package):
        declared = _manifest(survey, folder)["packageManager"].text.partition("@")[0]
        if declared in LOCK_FILES.values():
            return declared
        for name, manager in LOCK_FILES.items():
            if (survey.root / folder / name).is_file():
                return manager
    return "npm"


def _runner_command(survey: Survey, package: str, files: Sequence[str], others: Sequence[str]) -> str:
    """Return the command of the runner that the files import. It names them if it would find others too."""
    imported = {path: match[1] for path in files if (match := _IMPORTS_RUNNER.search(survey.text(path)))}
    programs = (survey.root / folder / "node_modules/.bin/vitest" for folder in upwards(package))
    vitest = next((f"{survey.spell(program, package)} run" for program in programs if program.is_file()), "")
    for module, command in (("vitest", vitest), ("bun:test", "bun test"), ("node:test", "node --test")):
        its = [path for path in imported if imported[path] == module]
        if module == "node:test":  # only recent versions run TypeScript
            its = [path for path in its if path.endswith("js")]
        if its and command:
            named = its if others or len(its) < len(files) else ()
            return " ".join([command, *(shlex.quote(f"./{relative(path, package)}") for path in named)])
    return ""
