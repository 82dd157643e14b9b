from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from loopctl.judge.ledger import books, enter, infer_moves, open_ledger, revise
from loopctl.model.findings import by_file, flatten
from tests.support.judging import CRASHED, checked, error, errors, suite


def after(*measurements, moves=None):
    first, *rest = (checked(m) if isinstance(m, list) else m for m in measurements)
    ledger = open_ledger([first])
    for outcome in rest:
        ledger = enter(ledger, [outcome], moves or {})
    return ledger


def summary(ledger):
    groups = vars(books(ledger)).items()
    return {name: sorted(f.message for f in findings) for name, findings in groups if findings}


def test_the_four_states():
    ledger = after(errors("stays", "goes", "returns"), errors("stays"), errors("stays", "returns", "comes"))
    assert summary(ledger) == {
        "remaining": ["stays"],
        "fixed": ["goes"],
        "new": ["comes"],
        "returned": ["returns"],
    }


def test_a_finding_keeps_its_identity_when_its_line_or_the_order_of_a_union_changes():
    assert books(after([error("got 'a | b'")], [error("got 'b | a'", line=40)])).new == []


def test_equal_findings_are_counted_and_the_one_in_a_new_place_is_the_new_one():
    ledger = after([error(line=5)], [error(line=2), error(line=5)])
    assert [finding.line for finding in books(ledger).new] == [2]


def test_identity_follows_a_file_through_several_moves():
    ledger = after([error()], [error(path="b.py")], moves={"a.py": "b.py"})
    ledger = enter(ledger, [checked([error(path="c.py"), error()])], {"b.py": "c.py"})
    assert (len(books(ledger).remaining), len(books(ledger).new)) == (1, 1)


def test_a_copy_and_a_later_deletion_are_a_move():
    ledger = after([error()], [error(), error(path="b.py")])
    assert summary(enter(ledger, [checked([error(path="b.py")])], {}, {"a.py": "b.py"})) == {
        "remaining": ["bad"]
    }


def test_moves_can_be_told_from_the_findings():
    now = by_file([error("other", "b.py"), error(path="c.py")])
    assert infer_moves(by_file([error()]), now, ["a.py"], ["b.py", "c.py"]) == {"a.py": "c.py"}


def test_a_syntax_error_hides_findings_until_it_is_gone():
    broken, broken_otherwise = (checked(errors(text), blind=("a.py",)) for text in ("syntax", "syntax 2"))
    assert summary(after(errors("type"), broken)) == {"remaining": ["type"], "new": ["syntax"]}
    assert summary(after(errors("type"), broken, broken_otherwise)) == {
        "remaining": ["type"],
        "new": ["syntax 2"],
    }
    assert summary(after(errors("type"), broken, [])) == {"fixed": ["type"]}


def test_a_failed_checker_fixes_nothing():
    assert summary(after(errors("a"), CRASHED, CRASHED)) == {"remaining": ["a"]}


def test_a_test_that_did_not_run_has_not_passed():
    start = suite(failed=["sum"], passed=["zero"])
    assert summary(after(start, suite(passed=["zero"]))) == {"remaining": ["sum"]}
    assert summary(after(start, suite(passed=["zero", "sum"]))) == {"fixed": ["sum"]}
    assert summary(after(start, suite(passed=["zero", "sum"], path="test_moved.py"))) == {"fixed": ["sum"]}


def test_the_agent_may_remove_a_failing_test_of_its_own():
    assert summary(after(suite(passed=["a"]), suite(["scratch"], ["a"]), suite(passed=["a"]))) == {}


def test_an_edit_changes_only_the_files_and_sources_that_were_checked():
    files = by_file([error("a"), error("b", "b.py"), error("insecure").but(source="rules")])
    files, change = revise(files, {("checker", "a.py"): checked(errors("c"))}, set())
    assert sorted(finding.message for finding in flatten(files)) == ["b", "c", "insecure"]
    assert (change.fixed, change.broke) == (errors("a"), errors("c"))


def test_an_edit_that_moves_a_file_or_breaks_its_syntax_fixes_nothing():
    files, change = revise(by_file([error()]), {("checker", "b.py"): checked([error(path="b.py")])}, {"a.py"})
    assert (list(files), change.fixed, change.broke) == (["b.py"], [], [])

    _, change = revise(files, {("checker", "b.py"): checked([error("syntax", "b.py")], ("b.py",))}, set())
    assert change.fixed == []


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=5), min_size=1, max_size=6))
def test_the_books_balance(history):
    groups = {
        name: Counter(messages) for name, messages in summary(after(*(errors(*h) for h in history))).items()
    }
    kept = groups.get("remaining", Counter()) + groups.get("returned", Counter())
    assert kept + groups.get("fixed", Counter()) == Counter(history[0])
    assert kept + groups.get("new", Counter()) == Counter(history[-1])


def test_a_finding_that_outlasted_one_syntax_error_is_hidden_by_a_worse_one():
    steps = (checked(errors("type", "syntax"), ("a.py",)), checked(errors("worse"), ("a.py",)))
    assert summary(after(errors("type"), *steps)) == {"remaining": ["type"], "new": ["worse"]}
