"""The report as one page, with no script and nothing to fetch."""

from importlib.resources import files
from typing import cast

from jinja2 import Environment, PackageLoader, StrictUndefined

from loopctl import __version__
from loopctl.messages.line import duration
from loopctl.printing import counting, one_line
from loopctl.views import phrases
from loopctl.views.report.content import PRUNED, Report
from loopctl.views.report.excerpts import Excerpts, fair_share, size_of
from loopctl.views.report.plot import Plot
from loopctl.views.report.timeline import SIGNS, STAGES
from loopctl.views.report.timeline_text import wait_in_words
from loopctl.views.review.drawing import draw

_PACKAGE = "loopctl.views.report"
# Lines of diff. They decide how fast the page opens.
_REVIEW_LINES, _ITERATION_LINES = 50_000, 25_000
# Likewise, the files and the findings that the iterations list in all.
_FILES = _FINDINGS = 4000
_TIMELINE_ROWS = 200


def html(report: Report) -> str:
    iterations, net = report.iterations, report.chronicle.net_change or []
    excerpts = Excerpts(report, [each.number for each in iterations], with_net=True)
    files_each = max(5, fair_share([len(each.files or ()) for each in iterations], _FILES))
    listed = {each.number: (each.files or [])[:files_each] for each in iterations}
    room = fair_share([size_of(some) for some in listed.values()], _ITERATION_LINES)
    loader = PackageLoader(_PACKAGE, "templates")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    filters = cast("dict[str, object]", environment.filters)
    filters.update(one_line=one_line, counting=counting, clock=phrases.clock, duration=duration)
    return environment.get_template("page.html").render(
        report=report,
        style=files(_PACKAGE).joinpath("templates/page.css").read_text("utf-8"),
        plot=Plot(report.chronicle.loop.results.standing.start_score, iterations),
        draw=draw,
        net=dict(zip((file.path for file in net), excerpts.of(net, _REVIEW_LINES), strict=True)),
        diffs={number: excerpts.of(some, room) for number, some in listed.items()},
        findings_each=max(5, fair_share([len(each.findings) for each in iterations], _FINDINGS)),
        timeline_rows=_TIMELINE_ROWS,
        stages=STAGES,
        signs=SIGNS,
        outcomes=phrases.OUTCOMES,
        wait_in_words=wait_in_words,
        pruned=PRUNED,
        version=__version__,
    )
