import json
import os
import re

import jsonschema
import pytest

from benchmarks.review import review_application
from loopctl.review.model import Edge, File, Group, Review
from loopctl.views.review.content import review_document
from loopctl.views.review.drawing import WIDEST, draw
from loopctl.views.review.mermaid import MOST_CHARACTERS, MOST_EDGES, mermaid
from loopctl.views.review.text import review_lines

TOKEN = "ghp_" + "aB3dE5fG7h" * 4
HOSTILE = [
    '"]-->x["',
    "<img src=x onerror=alert(1)>",
    "\x1b[2J\nend",
    "%%{init}%%`a`",
    os.fsdecode(b"\xff"),
    TOKEN,
]


def group_of(count, links=(), name="pkg/module_{}.py"):
    files = [File(path=name.format(n), status="added", added=1, removed=0, role="code") for n in range(count)]
    edges = [Edge(importer=name.format(start), imported=name.format(end)) for start, end in links]
    return Group(title="Code", kind="code", score=0, factors=(), files=files, edges=edges)


@pytest.fixture
def hostile(review_of):
    route = f"@app.get('/<b>\x1b[31m/{TOKEN}')\ndef f(): ...\n"
    return review_of({f"{name}/{name}.py": route for name in HOSTILE} | {f"{n}.py": "x = 1" for n in HOSTILE})


def test_no_view_shows_a_control_character_or_a_secret(hostile):
    views = [*review_lines(hostile), *mermaid(hostile).split("\n")]
    views += [box.label + box.path for group in hostile.groups for box in draw(group).boxes]
    assert all(line.isprintable() for line in views)
    everything = "".join(views) + json.dumps(review_document(hostile), ensure_ascii=False).encode().decode()
    assert "aB3dE5" not in everything
    assert "[masked]" in everything


def test_mermaid_labels_hold_nothing_but_text(hostile):
    for line in mermaid(hostile).splitlines():
        assert line.count('"') in (0, 2)
        for label in line.split('"')[1:2]:
            assert re.fullmatch(r"(?:[\w ,./+-]|#\d+;|<br>)+", label)


@pytest.mark.parametrize(("groups", "files"), [(1, 400), (30, 40), (700, 1)])
def test_mermaid_folds_to_what_github_renders_and_says_so(groups, files):
    links = [(n, n + 1) for n in range(files - 1)]
    made = [group_of(files, links, f"{'<' * 9}{number}/{{}}.py") for number in range(groups)]
    chart = mermaid(Review(groups=made))
    assert len(chart) < MOST_CHARACTERS
    assert chart.count("-->") + chart.count("~~~") < MOST_EDGES
    left_out = groups * files - chart.count("<br>")
    assert f"Folded to fit: {left_out:,} files" in chart


def test_text_fits_80_columns_and_json_fits_the_model():
    _, review = review_application("fastapi-shop")
    lines = review_lines(review)
    assert max(map(len, lines)) <= 80
    assert lines[0] == "Review order for old..new: 20 files in 8 groups, +71 -8."
    assert lines[2] == "1. Routes POST /refunds and GET /refunds/{reference}"
    document = review_document(review)
    jsonschema.validate(document, Review.model_json_schema())
    assert (document["version"], Review.model_validate(document)) == (1, review)


def test_an_empty_review_says_so():
    review = Review(subject="a..b", groups=())
    assert review_lines(review) == ["No file changed in a..b."]
    assert "No file changed" in mermaid(review)


def test_a_drawing_runs_downwards_and_leaves_out_what_a_chain_implies():
    drawing = draw(group_of(3, [(0, 1), (1, 2), (0, 2), (2, 0)]))
    assert drawing.boxes[0].y < drawing.boxes[1].y < drawing.boxes[2].y
    assert [(arrow.importer, arrow.imported) for arrow in drawing.arrows] == [(1, 2), (2, 3), (3, 1)]
    assert drawing.note == "Not drawn: 1 import that a chain of arrows implies."


def test_a_drawing_uncrosses_its_arrows():
    boxes = draw(group_of(4, [(0, 3), (1, 2)])).boxes
    assert (boxes[0].x < boxes[1].x) == (boxes[3].x < boxes[2].x)


def test_a_large_group_is_wrapped_and_folded():
    drawing = draw(group_of(100, [(0, n) for n in range(1, 100)], "漢" * 60 + "{}.py"))
    assert drawing.width <= WIDEST
    assert (len(drawing.boxes), drawing.left_out, drawing.note) == (40, 60, "Not drawn: the last 60 files.")


def test_mermaid_is_given_nothing_that_it_would_read_as_an_icon_or_a_formula():
    chart = mermaid(Review(groups=[group_of(1, name="fa:fa-user $$x$$ \\n")]))
    decoded = re.sub(r"#(\d+);", lambda code: chr(int(code[1])), chart)
    assert not re.search(r"fa:fa|\$\$|\\n", decoded)
    assert "fa:fa-user $$x$$ \\n" in decoded.replace("\u2060", "")


def test_a_path_keeps_its_spaces_so_that_it_can_be_copied():
    lines = review_lines(Review(groups=[group_of(1, name=" a  b\u2028.py")]))
    assert any("A  a  b\\u2028.py" in line for line in lines)


def test_a_secret_that_spans_folders_is_masked_before_the_path_is_shortened(review_of):
    review = review_of({f"hooks.slack.com/services/T0AB12CD3/B0EF45GH6/{TOKEN[4:28]}/x.py": "x = 1"})
    assert "aB3dE5" not in "".join(review_lines(review))
