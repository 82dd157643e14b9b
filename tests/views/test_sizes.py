"""What a view takes is bounded, however long the loop. The times are in benchmarks.report."""

import subprocess
from dataclasses import replace

import pytest

from loopctl.history.live_loops import Followed
from loopctl.model.outcomes import Measured
from loopctl.views.report.content import Report
from loopctl.views.report.html import html
from loopctl.views.report.markdown import LONGEST, markdown
from loopctl.views.watch.frames import Frames
from loopctl.workspace.journal import Journal
from tests.support.looping import Run
from tests.support.relay import PLAN, checklist


def repeat_last_iteration(run, times):
    """Measuring each would take minutes, so the journal gets the same real iteration again and again."""
    with run.store.locked():
        *_, last = Journal(run.store.folder(run.loop.id)).events()
        details = {name: it for name, it in last.items() if name not in ("version", "at", "event", "patch")}
        trees = (run.loop.start.tree, run.loop.work.tree)
        for number in range(2, times + 1):
            loop = run.store.load()
            results = loop.results.but(standing=loop.results.standing.but(iteration=number))
            loop = replace(loop, results=results, work=loop.work.but(tree=trees[number % 2]))
            run.loop = run.store.save("iteration", loop, **details | {"iteration": number})


@pytest.mark.full
def test_500_iterations_over_300_files_take_a_few_processes_and_give_bounded_pages(root, monkeypatch):
    run = Run(root, {"main.py": "a = 1\n"}, zero_security=True, checker="ast-grep", max_iterations=0)
    run.servers.wrong_answer = [Measured(source="ast-grep", kinds=("security",))]
    body = "".join(f"value_{n} = {n}\n" for n in range(100))
    run.respond({f"part{n}.py": f"import part{n // 2}\n{body}" for n in range(300)}, "word " * 200)
    repeat_last_iteration(run, 501)
    started, real = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: (started.append(a), real(*a, **k))[1])

    report = Report(run.store, run.loop)
    page = html(report)
    assert len(started) < 15
    assert page.count('class="iteration"') == 501
    assert all(
        f'<span class="what"><code>part{n}.py</code>' in page.partition('id="iterations"')[0]
        for n in range(300)
    )
    assert page.count("data-n=") < 85_000
    assert len(page) < 6_000_000
    words = markdown(report)
    assert len(words.encode()) <= LONGEST
    assert "| 501 |" in words
    assert words.endswith("</sub>")


def test_the_screen_is_never_overrun(root):
    tasks = [f"Task {n} {'長い ' * 40}" for n in range(4)]
    unsafe = "".join(f"eval(name{n})\n" for n in range(50))
    run = Run(
        root, {PLAN: checklist(*tasks), "a.py": unsafe}, plan=PLAN, zero_security=True, checker="ast-grep"
    )
    for _ in range(3):
        run.respond(words=f'<loopctl:blocked reason="{"Why? " * 100}" />')
    followed = Followed(run.store.folder(run.loop.id))
    for width in (1, 20, 69, 70, 80, 200):
        for height in (1, 10, 23, 28, 60):
            for lines in (
                Frames().one(followed, width, height),
                Frames().every([followed] * 9, width, height + 1),
            ):
                assert max(line.cell_len for line in lines) <= width
            assert len(Frames().one(followed, width, height)) <= height
            assert len(lines) <= height + 1
    screen = "\n".join(line.plain for line in Frames().one(followed, 80, 23))
    assert all(words in screen for words in ("Needs you (3)", "Why?", "50 remaining", "Iteration 3: parked"))
