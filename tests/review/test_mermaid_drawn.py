"""The charts, drawn by the real Mermaid in a real browser."""

import re

import pytest

from benchmarks.review import review_application
from loopctl.review.model import Review
from loopctl.views.review.mermaid import mermaid
from tests.review.test_views import group_of
from tests.support.browser import browser
from tests.support.files import node_modules

pytestmark = pytest.mark.full

# Without Mermaid's own sanitizing, so that only the escaping is on trial.
DRAW = """async chart => {
  mermaid.initialize({startOnLoad: false, securityLevel: "loose"});
  document.body.innerHTML = (await mermaid.render("chart", chart)).svg;
  return [...document.querySelectorAll(".node")].map(node => node.textContent);
}"""
NAMES = [
    '"]-->x["',
    "<img src=x onerror=alert(1)>",
    "%%{init: {}}%% `a`",
    "**bold** _it_ [link](a.invalid) www.a.invalid",
    "fa:fa-user $$x$$ \\n #35; &amp;",
    "end direction LR click",
    "__init__ 漢字",
]


# The first writes its labels as HTML, and the second as SVG text.
@pytest.fixture(scope="module", params=["mermaid11", "mermaid13"])
def page(request):
    with browser() as chromium:
        page = chromium.new_page()
        page.add_script_tag(path=node_modules(request.param) / "mermaid/dist/mermaid.min.js")
        yield page


def labels(page, review):
    """Without their numbers, and without spaces, which are lost where a line is wrapped."""
    return sorted(re.sub(r"^\d+:|[\s\u2060]", "", label) for label in page.evaluate(DRAW, mermaid(review)))


def test_names_are_drawn_as_they_are_written(page):
    groups = [group_of(1, name=name.replace("{", "{{").replace("}", "}}")) for name in NAMES]
    assert labels(page, Review(groups=groups)) == sorted(
        f"{name.replace(' ', '')}added,+1-0" for name in NAMES
    )
    assert page.locator("body :is(img, a, strong, em, i, math)").count() == 0


def test_every_file_of_an_application_is_drawn(page):
    _, review = review_application("fastapi-shop")
    paths = [re.sub(r"(added,)?\+\d+-\d+$", "", label) for label in labels(page, review)]
    assert sorted(paths) == sorted(file.path for file in review.files)
