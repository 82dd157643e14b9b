"""tsc: the strict family, Vue's options, and the files of each project in a build."""

import re
from functools import partial
from posixpath import dirname

from loopctl.model.scope import Scope
from loopctl.source import tsconfig
from loopctl.source.config import model
from loopctl.source.config.forms import Form, shrunk, turned_off, turned_on
from loopctl.source.config.globs import FileSet, globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup, deciding_layer
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import truth
from loopctl.source.languages import JAVASCRIPT, SCRIPTS
from loopctl.toolkit.folders import is_aside, is_within
from loopctl.workspace.json_values import Table, strings, table
from loopctl.workspace.paths import join, upwards

_NAMES = (tsconfig.NAME,)
EVERY_PROJECT = {"every project": True}
"""Marks loopctl's own run, which also takes in the projects below its folder."""
_STRICT_BY_DEFAULT_FROM = 6
_VUE_STRICT = (
    "strictVModel checkUnknownProps checkUnknownEvents checkUnknownDirectives checkUnknownComponents"
)
STRICT_FAMILY = """noImplicitAny noImplicitThis strictNullChecks strictFunctionTypes strictBindCallApply
    strictPropertyInitialization strictBuiltinIteratorReturn useUnknownInCatchVariables"""
_EXTRA = """noUnusedLocals noUnusedParameters noImplicitReturns noFallthroughCasesInSwitch noImplicitOverride
    noUncheckedIndexedAccess exactOptionalPropertyTypes noPropertyAccessFromIndexSignature"""
_LOOSE = """noCheck suppressImplicitAnyIndexErrors suppressExcessPropertyErrors noStrictGenericChecks
    listFilesOnly showConfig version help"""


def _read(reader: Reader, run: Run) -> list[Setup]:
    is_build = "b" in run.flags or "build" in run.flags
    given = [join(run.folder, target) for target in run.targets if is_build] or [run.file("p", "project")]
    if run.targets and not is_build:
        return [Setup([Layer(run.path, run.flags)], run.reach())]
    return projects(
        reader, run, [tsconfig.file_of(path) for path in given if path] or entries(reader, run, _NAMES)
    )


def projects(reader: Reader, run: Run, paths: list[str]) -> list[Setup]:
    """Return a setup for each of these settings files, and for all that they reference."""
    setups: list[Setup] = []
    waiting = list(paths)
    for path in waiting:
        if path in reader.paths:
            setups.append(_project(reader, run, path))
            found = map(tsconfig.file_of, tsconfig.references(path, table(reader.value(path))))
            waiting += [each for each in dict.fromkeys(found) if each not in waiting]
    return setups


def entries(reader: Reader, run: Run, names: tuple[str, ...]) -> list[str]:
    """Return the settings files that a run starts from."""
    nearest, found = reader.nearest(run.folder, names), reader.named(names)
    if EVERY_PROJECT.keys() <= run.flags.keys():
        homes = (home for home in map(dirname, found) if is_within(home, run.folder))
        scope = Scope(root="", folder=run.folder)
        own = [nearest, *(reader.nearest(home, names) for home in homes if not is_aside(scope, home))]
        return list(dict.fromkeys(filter(None, own)))
    return [nearest] if nearest else [p for p in found if not reader.nearest(dirname(dirname(p)), names)]


def _project(reader: Reader, run: Run, path: str) -> Setup:
    chain = model.extended(path, partial(_load, reader), partial(_bases, reader))
    home = dirname(path)

    def files(layers: list[Layer], key: str) -> FileSet:
        layer = deciding_layer(layers, key) or Layer("", {key: []})
        found = FileSet()
        for pattern in strings(layer.options[key]):
            base = home if pattern.startswith("${configDir}") else dirname(layer.path)
            found |= globs(base, [pattern.replace("${configDir}", ".")])
        return found

    layers = [Layer("", {"strict": _is_strict_by_default(reader, home)})]
    for layer in chain:
        own = table(layer.options, "compilerOptions") | table(layer.options, "vueCompilerOptions")
        layers.append(Layer(layer.path, own))
    layers.append(Layer(run.path, run.flags))
    options = model.merged(layers)
    lists = deciding_layer(chain, "include") or deciding_layer(chain, "files")
    included = files(chain, "include") if lists else globs(home, ["."])
    excludes = deciding_layer(chain, "exclude")
    excluded = files(chain, "exclude") if excludes else files(layers, "outDir")
    # `exclude` has no say over what `files` names.
    excluded |= FileSet(tuple((False, pattern) for _, pattern in files(chain, "files").patterns))
    key = "references" if lists and "references" in lists.options and not included.patterns else "include"
    filters = [
        Filter((lists or chain[-1]).path, key, included | files(chain, "files"), keeps=True),
        Filter((excludes or chain[-1]).path, "exclude" if excludes else "outDir", excluded),
    ]
    if not truth(options.get("checkJs")) or options.get("allowJs") is False:
        filters.append(Filter(path, "checkJs", globs("", [f"**/*{suffix}" for suffix in JAVASCRIPT])))
    if truth(options.get("skipLibCheck")):
        # This bears only on the project's own declarations, and an env.d.ts holds none.
        filters.append(Filter(path, "skipLibCheck", globs("", ["**/*.d.{ts,mts,cts}"])))
    filters.append(Filter("", "", globs("", ["**/*env.d.ts"])))
    return Setup(layers, filters)


def _load(reader: Reader, path: str) -> Table | None:
    if path.startswith("node_modules/"):
        # Installed files are not compared. Nearly every published base is strict.
        extra = dict.fromkeys(_EXTRA.split(), True) if "strictest" in path else {}
        return {"compilerOptions": {"strict": True, **extra}}
    return table(reader.value(path)) if path in reader.paths else None


def _bases(reader: Reader, path: str, values: Table) -> list[str]:
    def exists(file: str) -> bool:
        return file in reader.paths or file.startswith("node_modules/")

    return tsconfig.bases(path, values, lambda name: [_in_workspace(reader, name)], exists)


def _in_workspace(reader: Reader, name: str) -> str:
    for manifest in reader.named(("package.json",)):
        package = str(table(reader.value(manifest)).get("name"))
        if f"{name}/".startswith(f"{package}/"):
            return join(dirname(manifest), "." + name.removeprefix(package))
    return f"node_modules/{name}"


def _is_strict_by_default(reader: Reader, folder: str) -> bool | str:
    for place in upwards(folder):
        manifest = table(reader.value(join(place, "package.json")))
        wanted = table(manifest, "dependencies") | table(manifest, "devDependencies")
        if major := re.search(r"\d+", str(wanted.get("typescript", ""))):
            return int(major[0][:4]) >= _STRICT_BY_DEFAULT_FROM
    return "unknown"


def _loosened(old: object, new: object) -> str:
    """Report less strictness. With an unknown compiler, leaving `strict` out lies between on and off."""
    one, other = (1 if value == "unknown" else 2 * truth(value) for value in (old, new))
    return ("was removed" if other else "was turned off") if other < one else ""


_FORMS = (
    Form(STRICT_FAMILY, _loosened, follows="strict"),
    Form(_VUE_STRICT, turned_off, follows="strictTemplates"),
    Form("strictCssModules", turned_off),
    Form("skipTemplateCodegen", turned_on),
    Form("extensions", shrunk, [".vue"]),
    Form(_EXTRA, turned_off),
    Form(_LOOSE, turned_on),
    Form("allowUnreachableCode allowUnusedLabels", turned_on, True),
)
_VALUED = "p project outDir target module lib types jsx moduleResolution rootDir"
TSC = ConfigRules("tsc", (*SCRIPTS, ".vue", ".svelte"), _NAMES, _read, _FORMS, valued=_VALUED)
