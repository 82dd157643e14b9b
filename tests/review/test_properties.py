import itertools
import os
import random
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loopctl.history.changes import Change
from loopctl.review.diffs import Diff
from loopctl.review.evidence import Evidence
from loopctl.review.order import review_diff
from loopctl.views.review.drawing import CHARACTER, WIDEST, draw
from loopctl.workspace.git_trees import REGULAR, Entry
from tests.support.files import CHECKOUT

FOLDERS = ["", "api/", "shop/orders/", "shop/", "tests/", "examples/", "migrations/"]
NAMES = ["orders", "routes", "db", "models", "auth", "test_orders", "conftest", "__init__", "index", "main"]
PYTHON = ["", "", "", "@app.get('/a')\ndef a(): ...", "@app.task\ndef b(): ...", "FastAPI()", "def c(:"]
SCRIPT = ["", "", "router.get('/a', a)", "export const x = 1"]


def made_up(seed, order=0):
    """The review of a tangle of imports. `order` shuffles the input, and nothing else."""
    chance = random.Random(seed)
    everything = map("".join, itertools.product(FOLDERS, NAMES, [".py", ".py", ".ts", ".md"]))
    paths = chance.sample(sorted(set(everything)), chance.randint(0, 90))

    def text(path):
        others = [
            p[:-3] for p in chance.sample(paths, min(len(paths), chance.randint(0, 7))) if p[-3:] == path[-3:]
        ]
        if path.endswith(".py"):
            forms = ["import {}", "from {} import *", "def f():\n    from {} import x"]
            lines = [chance.choice(forms).format(other.replace("/", ".")) for other in others]
            return "\n".join([*lines, chance.choice(PYTHON)])
        forms = ['import "./{}";', 'export * from "./{}";', 'import type {{ x }} from "./{}";']
        lines = [chance.choice(forms).format("../" * path.count("/") + other) for other in others]
        return "\n".join([*lines, chance.choice(SCRIPT)])

    # Each blob is named by its own text.
    files = {path: Entry(REGULAR, text(path)) for path in paths}
    changes = {}
    for path in paths:
        if status := chance.choice(["added", "modified", "modified", "deleted", None]):
            before = {"added": None, "deleted": files[path]}.get(status, Entry(REGULAR, text(path)))
            after = None if status == "deleted" else files[path]
            changes[path] = Change(path, None, status, before, after, chance.randint(0, 500), 0, False)
    counts = [{path: chance.choice([0, 0, 1, 500]) for path in paths} for _ in range(2)]
    shuffled = (dict(random.Random(order).sample(list(each.items()), len(each))) for each in (changes, files))
    evidence = Evidence(rewrites=counts[0], returned=counts[1], has_history=True)
    return changes, review_diff(Diff(*shuffled, str.encode), evidence, "made up")


@settings(max_examples=60)
@given(st.integers(0, 2**32))
def test_every_file_is_in_one_group_and_the_scores_follow_the_formula(seed):
    changes, review = made_up(seed)
    assert sorted(file.path for file in review.files) == sorted(changes)
    assert made_up(seed, order=1)[1] == review
    assert [g.score for g in review.groups] == sorted((g.score for g in review.groups), reverse=True)
    assert len({group.title for group in review.groups}) == len(review.groups)
    for group in review.groups:
        risk, centrality, surface, uncertainty = values = [factor.value for factor in group.factors]
        assert all(0 <= value <= 1 for value in values)
        assert abs(group.score - (0.35 * risk + 0.25 * centrality + 0.2 * surface + 0.2 * uncertainty)) < 1e-9
        inside = {file.path for file in group.files}
        assert all({edge.importer, edge.imported} <= inside for edge in group.edges)
        assert set(group.uses) <= changes.keys() - inside


@pytest.mark.full
def test_the_hash_seed_changes_nothing():
    program = (
        "from tests.review.test_properties import draw, made_up\n"
        "for seed in range(25): review = made_up(seed)[1]; print(review, *map(draw, review.groups))"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program], cwd=CHECKOUT, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "123"
    }
    assert len(outputs) == 1


@settings(max_examples=30)
@given(st.integers(0, 2**32))
def test_no_box_is_overlapped_or_crossed(seed):
    for drawing in map(draw, made_up(seed)[1].groups):
        assert drawing.width <= WIDEST
        for box in drawing.boxes:
            assert 0 < box.x < box.x + box.width < drawing.width
            assert 0 < box.y < box.y + box.height < drawing.height
            assert len(f"{box.number} {box.label}") * CHARACTER < box.width
        for one, other in itertools.combinations(drawing.boxes, 2):
            assert one.y != other.y or one.x + one.width < other.x or other.x + other.width < one.x
        for arrow in drawing.arrows:
            numbers = list(map(int, re.findall(r"-?\d+", arrow.d)))
            points = list(zip(numbers[::2], numbers[1::2], strict=True))
            # A curve stays within the rectangles between its control points.
            for ((x, y), (u, v)), b in itertools.product(itertools.pairwise(points), drawing.boxes):
                is_beside = max(x, u) <= b.x or min(x, u) >= b.x + b.width
                assert is_beside or max(y, v) <= b.y or min(y, v) >= b.y + b.height
