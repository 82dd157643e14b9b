from hypothesis import example, given, settings
from hypothesis import strategies as st

from loopctl.judge.decision import begin, judge
from loopctl.judge.markers import Claim
from loopctl.judge.verdict import Facts
from loopctl.model.findings import KINDS, Finding
from loopctl.model.outcomes import Measured, Unavailable
from loopctl.model.terms import Criteria, Limits
from tests.support.judging import CRASHED, Game, error, errors


def test_no_marker_is_needed_where_there_was_something_to_fix():
    assert Game(errors("a")).play([]).state == "complete"


def test_a_marker_is_needed_where_the_criteria_held_or_a_promise_was_set():
    for game in (Game([]), Game(errors("a"), Criteria(zero_errors=True, promise="OK"))):
        assert game.play([]).state == "running"
        assert game.play([], done=True).state == "complete"


def test_a_false_claim_is_refused_unless_the_marker_is_trusted():
    assert Game(errors("a")).play(errors("a"), done=True).state == "running"
    trusted = Game(errors("a"), Criteria(zero_errors=True, trust_marker=True)).play(errors("a"), done=True)
    assert (trusted.state, trusted.reason[:10]) == ("complete", "unverified")


def test_each_criterion_counts_only_its_own_findings():
    found = [error(), error(kind="warning"), error(kind="warning"), error(kind="note")]
    assert Game(found).standing.score == 1
    assert Game(found, Criteria(zero_warnings=True)).standing.score == 2
    assert Game(found, Criteria(no_new_errors=True)).standing.score == 0
    assert Game(found, Criteria(no_new_errors=True, zero_errors=True)).standing.score == 1


def test_an_old_error_does_not_pay_for_a_new_one():
    assert (
        Game(errors("a", "b"), Criteria(no_new_errors=True)).play(errors("c"), done=True).state == "running"
    )


def test_the_order_of_the_endings():
    def ending(found, max_iterations, max_seconds, **claim):
        game = Game(errors("a"), max_iterations=max_iterations, max_seconds=max_seconds, stagnation_limit=2)
        game.play(CRASHED)
        return game.play(found, elapsed=10, **claim).state

    assert ending([], 2, 1, blocked="why") == "complete"
    assert ending(CRASHED, 2, 1, blocked="why") == "blocked"
    assert ending(CRASHED, 2, 1) == "max-iterations"
    assert ending(CRASHED, 0, 1) == "budget"
    assert ending(CRASHED, 0, 0) == "error"
    assert ending(errors("a"), 0, 0) == "stagnated"


def test_a_fix_that_unmasks_errors_moves_the_best_score_up():
    game = Game(errors("import"))
    steps = ["abcde", "abcd", "abcd", "abcde", "abcd", "abc"]
    assert [game.play(errors(*step)).progress for step in steps] == [True, True, False, False, False, True]


def test_fixing_the_same_finding_again_is_no_progress():
    game = Game(errors("a", "b"))
    assert [game.play(errors(*step)).progress for step in ("b", "ab", "b", "a")] == [True, False, False, True]


def test_fixing_what_the_criteria_ignore_is_no_progress():
    assert not Game([error(), error(kind="warning")]).play([error()]).progress


def test_where_the_criteria_held_progress_is_a_new_state_of_the_files():
    game = Game([])
    assert [game.play([], tree=tree).progress for tree in ("x", "start", "x", "y")] == [
        True,
        False,
        False,
        True,
    ]


def test_once_only_the_marker_is_missing_new_files_are_progress():
    game = Game(errors("a"), Criteria(zero_errors=True, promise="OK"))
    assert [game.play([], tree=tree).progress for tree in "xyy"] == [True, True, False]


JUDGED = [kind for kind in KINDS if kind != "note"]
every_criteria = st.builds(
    Criteria,
    zero_errors=st.booleans(),
    zero_warnings=st.booleans(),
    no_new_errors=st.booleans(),
    zero_security=st.booleans(),
    test_command=st.sampled_from([None, "test"]),
    checks=st.sampled_from([(), ("check",)]),
    schemas=st.sampled_from([(), (("a", "b"),)]),
    promise=st.sampled_from([None, "OK"]),
)


def measured(kind, messages="", blind=False):
    findings = tuple(Finding(kind=kind, source=kind, rule="r", message=text, path="f") for text in messages)
    return Measured(source=kind, kinds=(kind,), findings=findings, blind=("f",) * blind)


def outcome_of(kind):
    """Clean, with findings, failed, or absent altogether."""
    found = st.builds(measured, st.just(kind), st.text("abc", max_size=3), st.booleans())
    failed = st.just(Unavailable(source=kind, kinds=(kind,), reason="failed"))
    return st.one_of(st.just(measured(kind)), found, failed, st.none())


baselines = st.tuples(*(st.builds(measured, st.just(kind), st.text("abc", max_size=3)) for kind in JUDGED))
iterations = st.builds(
    Facts,
    outcomes=st.tuples(*map(outcome_of, JUDGED)).map(lambda outcomes: [o for o in outcomes if o]),
    claim=st.builds(Claim, st.booleans(), st.none()),
    tree=st.sampled_from("uvwx"),
    tree_after_checks=st.sampled_from("uvwx"),
    elapsed=st.floats(0, 100),
    used_tools=st.booleans(),
    moves=st.just({}),
    moves_since_start=st.just({}),
)
every_limits = st.builds(
    Limits,
    max_iterations=st.integers(0, 6),
    stagnation_limit=st.integers(0, 4),
    max_seconds=st.sampled_from([0, 90]),
)
CLEAN = [measured(kind) for kind in JUDGED]


def play_out(criteria, limits, baseline, script):
    standing = begin(criteria, baseline, "start")
    for facts in script:
        verdict = judge(criteria, limits, standing, facts)
        standing = verdict.standing
        yield facts, verdict
        if verdict.state != "running":
            return


@settings(max_examples=200)
@given(every_criteria, every_limits, baselines, st.lists(iterations, min_size=1, max_size=10))
def test_it_never_goes_on_past_a_limit(criteria, limits, baseline, script):
    stalled = idle = 0
    for number, (facts, verdict) in enumerate(play_out(criteria, limits, baseline, script), 1):
        stalled = 0 if verdict.progress else stalled + 1
        idle = 0 if facts.used_tools else idle + 1
        if verdict.state == "running":
            assert not 0 < limits.max_iterations <= number
            assert not 0 < limits.stagnation_limit <= stalled
            assert not 0 < limits.max_seconds <= facts.elapsed
            assert idle < 8
        else:
            assert verdict.reason


@given(every_criteria, baselines, st.lists(iterations, min_size=1, max_size=4))
def test_an_agent_that_repeats_itself_is_stopped_with_no_limit_on_iterations(criteria, baseline, cycle):
    *_, (_, last) = play_out(criteria, Limits(max_iterations=0, max_seconds=0), baseline, cycle * 40)
    assert last.state != "running"


@settings(max_examples=300)
@given(every_criteria, baselines, st.lists(iterations, min_size=1, max_size=5))
@example(Criteria(zero_errors=True), CLEAN, [Facts([], Claim(done=True), "u", "u", 0)])
@example(
    Criteria(zero_errors=True), CLEAN, [Facts([measured("error"), CRASHED], Claim(done=True), "u", "u", 0)]
)
def test_it_never_completes_on_a_failed_or_missing_measurement(criteria, baseline, script):
    for facts, verdict in play_out(criteria, Limits(), baseline, script):
        for kind in criteria.flags if verdict.state == "complete" else ():
            relevant = [outcome for outcome in facts.outcomes if kind in outcome.kinds]
            assert relevant
            assert all(isinstance(outcome, Measured) for outcome in relevant)
            if kind != "error" or criteria.zero_errors:
                assert not any(outcome.findings for outcome in relevant)
