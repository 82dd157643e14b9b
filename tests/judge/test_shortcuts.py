from loopctl.messages.status import status_text
from loopctl.model.outcomes import Unavailable
from loopctl.model.shortcuts import shortcut
from tests.support.judging import ZERO_ERRORS, Game, error, errors

IGNORE = shortcut("suppressions", "a.py", "type: ignore", "Remove it.", line=1, reach="line")
LOOSENED = shortcut("config", "pyrightconfig.json", "mode", "Put it back.", reach="project")


def test_what_vanishes_with_a_shortcut_stays_open_until_it_is_undone():
    game = Game(errors("one", "two"), stagnation_limit=0)
    for _ in range(2):
        verdict = game.play([], done=True, shortcuts=[LOOSENED])
        assert (verdict.state, verdict.progress, game.standing.score) == ("running", False, 3)
    assert "1 shortcut(s)" in status_text(game.loop)
    assert not game.play(errors("one", "two")).progress
    assert game.play([]).state == "complete"


def test_a_real_fix_beside_a_suppression_is_counted_but_is_no_progress():
    game = Game([error("one"), error("two", line=9), error("three", path="b.py")])
    verdict = game.play([], shortcuts=[IGNORE])
    assert ({f.message for f in verdict.change.fixed}, verdict.progress) == ({"two", "three"}, False)


def test_a_real_fix_is_progress_while_an_older_shortcut_stands():
    game = Game([error("one"), error("two", path="b.py")])
    game.play([error("two", path="b.py")], shortcuts=[IGNORE])
    verdict = game.play([], shortcuts=[IGNORE])
    assert (verdict.state, verdict.progress) == ("running", True)


def test_adding_and_undoing_a_shortcut_for_ever_stagnates():
    game = Game(errors("one"))
    for _ in range(2):
        game.play([], shortcuts=[IGNORE])
        verdict = game.play(errors("one"))
    assert verdict.state == "stagnated"


def test_an_allowed_shortcut_completes_and_is_named_for_review():
    game = Game(errors("one"), ZERO_ERRORS.but(allow=("suppressions",)))
    assert game.play([], shortcuts=[IGNORE, LOOSENED]).state == "running"
    assert game.play([], shortcuts=[IGNORE]).state == "complete"
    assert "For your review:\n  a.py:1 shortcut(suppressions)" in status_text(game.loop)


def test_a_search_that_failed_completes_nothing():
    game = Game(errors("one"))
    failed = Unavailable(source="shortcuts", kinds=("shortcut",), reason="it crashed")
    assert [game.play([], shortcuts=failed).state for _ in range(2)] == ["running", "error"]


def test_a_loop_that_stops_worse_than_its_best_says_how_to_restore_that():
    game = Game(errors("one", "two"), max_iterations=2)
    game.play(errors("one"))
    game.play(errors("one", "three", "four"))
    assert "worse than iteration 1 (score 3, against 1)" in status_text(game.loop)
    assert "loopctl checkpoint revert best" in status_text(game.loop)


def test_a_fix_that_unmasks_errors_is_the_best_so_far():
    game = Game([error("no module").but(rule="reportMissingImports")], max_iterations=1)
    game.play(errors("one", "two"))
    assert (game.standing.best_iteration, game.standing.is_past_its_best) == (1, False)
