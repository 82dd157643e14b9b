"""Files such as .gitignore, which some tools heed as they search a folder."""

from posixpath import dirname

from loopctl.source.config.globs import globs
from loopctl.source.config.model import Filter, Run
from loopctl.source.config.reading import Reader
from loopctl.workspace.paths import join


def ignore_files(reader: Reader, run: Run, *names: str) -> list[Filter]:
    """Return a filter for each ignore file of these names. A file that the command names stays in."""
    given = (join(run.folder, target) for target in run.targets)
    kept = globs("", [f"!{path}" for path in given if path in reader.paths])
    filters: list[Filter] = []
    for path in reader.named(names):
        lines = [line.strip() for line in reader.text(path).split("\n")]
        files = globs(dirname(path), [line for line in lines if line and line[0] != "#"], anywhere=True)
        filters.append(Filter(path, "a pattern in this file", files | kept, spares_new=True))
    return filters
