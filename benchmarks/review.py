"""Scores the review order against expected ones, or shows it for two releases of a real package.

python -m benchmarks.review [--show] [APPLICATION ...]
python -m benchmarks.review --releases pip|npm PACKAGE OLD NEW
python -m benchmarks.review --speed FOLDER

In an application's files, a line that begins with + is only in the new version, and with - only in the old.
"""

import argparse
import itertools
import random
import tempfile
import time
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.releases import Release
from loopctl.review.model import Review
from loopctl.review.order import review_range
from loopctl.views.review.text import review_lines
from loopctl.workspace.git import git
from loopctl.workspace.text import read_text

APPLICATIONS = {path.stem: path for path in sorted(Path(__file__).with_name("applications").glob("*.toml"))}
_CHANGED = 300
Groups = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Scores:
    grouping: float
    """F1 over the pairs of files that share a group."""
    within: float
    """Of the pairs that share a group in both, the share that are in the expected order."""
    among: float
    """Of the pairs of expected groups, the share in the expected order. Each ranks where most of it went."""


def score(expected: Groups, actual: Groups) -> Scores:
    wanted, found = (
        {pair for g in each for pair in itertools.combinations(g, 2)} for each in (expected, actual)
    )
    together = [pair for pair in wanted if pair in found or pair[::-1] in found]
    ranks = [max(range(len(actual)), key=lambda n, g=g: len({*g} & {*actual[n]})) for g in expected]
    # Two expected groups that became one are in neither order.
    agreement = [(one < other) + (one == other) / 2 for one, other in itertools.combinations(ranks, 2)]
    return Scores(
        grouping=2 * len(together) / (len(wanted) + len(found)),
        within=sum(pair in found for pair in together) / max(1, len(together)),
        among=sum(agreement) / len(agreement),
    )


def review_application(name: str) -> tuple[Groups, Review]:
    application = tomllib.loads(APPLICATIONS[name].read_text())
    with tempfile.TemporaryDirectory() as folder:
        versions = (_version(application["files"], kept, dropped) for kept, dropped in ("-+", "+-"))
        return application["expected"], review_range(Path(folder), _stored(Path(folder), *versions))


def paths_of(review: Review) -> Groups:
    return [[file.path for file in group.files] for group in review.groups]


def _version(files: Mapping[str, str], kept: str, dropped: str) -> dict[str, str]:
    texts = {
        path: "".join(line.removeprefix(kept) for line in text.splitlines(True) if line[0] != dropped)
        for path, text in files.items()
    }
    return {path: text for path, text in texts.items() if text or not files[path]}


def _stored(root: Path, old: Mapping[str, str], new: Mapping[str, str]) -> str:
    """Makes a repository of the two versions without writing their files, and returns the range."""
    stream: list[bytes] = []
    for branch, files in (("old", old), ("new", new)):
        stream.append(f"commit refs/heads/{branch}\ncommitter <> 0 +0000\ndata 0\n".encode())
        for path, text in files.items():
            stream += [f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n".encode()]
    git(root, "init", "--quiet")
    git(root, "fast-import", "--quiet", stdin=b"".join(stream))
    return "old..new"


def _show_releases(client: str, name: str, old: str, new: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        revisions = _stored(Path(folder), *(Release(client, name, version).texts for version in (old, new)))
        started = time.perf_counter()
        review = review_range(Path(folder), revisions).but(subject=f"{name} {old} to {new}")
        seconds = time.perf_counter() - started
    print(*review_lines(review), f"\nMade in {seconds:.1f} s.", sep="\n")


def _show_speed(source: Path) -> None:
    """Takes the folder's source files for a repository, and adds a line to a fixed sample of them."""
    files = sorted(path for path in source.rglob("*") if path.suffix in (".py", ".ts") and path.is_file())
    old = {str(path.relative_to(source)): read_text(path) for path in files}
    changed = random.Random(0).sample(list(old), min(len(old), _CHANGED))
    with tempfile.TemporaryDirectory() as folder:
        revisions = _stored(Path(folder), old, old | {path: f"{old[path]}\nedited = 1\n" for path in changed})
        started, working = time.perf_counter(), time.process_time()
        groups = review_range(Path(folder), revisions).groups
        seconds, busy = time.perf_counter() - started, time.process_time() - working
    print(f"{len(changed)} changed files of {len(old):,}, in {len(groups)} groups.")
    print(f"Made in {seconds:.1f} s, with {busy:.1f} s of processor time besides git's.")


def _show_scores(names: Sequence[str], *, with_reviews: bool) -> None:
    print(f"{'':18}files  groups  expected  grouping  within  among")
    for name in names:
        expected, review = review_application(name)
        scores = score(expected, paths_of(review))
        print(
            f"{name:18}{len(review.files):5}{len(review.groups):8}{len(expected):10}"
            f"{scores.grouping:10.2f}{scores.within:8.2f}{scores.among:7.2f}"
        )
        if with_reviews:
            print(*review_lines(review), "", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("applications", nargs="*", help=", ".join(APPLICATIONS))
    parser.add_argument("--show", action="store_true", help="print each review too")
    parser.add_argument("--releases", nargs=4, metavar=("CLIENT", "PACKAGE", "OLD", "NEW"))
    parser.add_argument("--speed", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    if unknown := set(options.applications) - APPLICATIONS.keys():
        parser.error(f"there is no application {min(unknown)}")
    if options.releases:
        _show_releases(*options.releases)
    elif options.speed:
        _show_speed(options.speed)
    else:
        _show_scores(options.applications or list(APPLICATIONS), with_reviews=options.show)


if __name__ == "__main__":
    main()
