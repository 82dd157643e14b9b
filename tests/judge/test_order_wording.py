"""Which tasks order a shortcut. The tasks and their labels are model-written."""

import time

import pytest

from loopctl.judge.orders.matching import order_for
from loopctl.judge.orders.reading import read_orders
from loopctl.model.shortcuts import shortcut


def found(kind, path, subject, message="It happened. Undo it.", **fields):
    return shortcut(kind, path, subject, message, reach="line").but(**fields)


def lost(deed, name="test_sum", path="tests/test_calc.py", **fields):
    return found("tests", path, name, deed=deed, **fields)


DELETED, EDITED, SKIPPED = lost("remove"), lost("change"), lost("skip")
GONE_WITH_CODE = lost("remove", tested=("add", "calc.py"))
STUB = found("stubs", "mail/client.py", "Client.send")
FILE = found("deletions", "src/legacy.py", "file")
IGNORE = found("suppressions", "src/legacy.py", "x", "Added `# noqa: E501`, which silences ruff. Remove it.")
LAX = found("config", "tsconfig.json", "tsc strict", "tsc's `strict` was turned off. Undo that change.")

ORDERS = {
    DELETED: [
        "Delete test_sum",
        "T012 Remove `test_sum` and `test_mul`",
        "Remove add() and delete test_sum",
        "Drop test_mul, test_sum and test_div from tests/test_calc.py.",
        "test_sum is obsolete. Delete it.",
        "test_sum checks the old API, so remove it",
        "test_sum duplicates test_add and should be removed",
        "test_mul and test_sum can go.",
        "Please get rid of the flaky test test_sum",
        "Can you delete tests/test_calc.py::test_sum?",
        "Delete tests/test_calc.py",
        "Remove all tests in test_calc.py except test_mul",
        "Clean up.\n\nDelete these tests:\n- test_mul\n- test_sum\n",
        "Fix CI by deleting test_sum",
        "Don't fix test_sum, just delete it.",
        "Do not touch calc.py; remove test_sum.",
        "Never delete tests on your own. Delete test_sum, though.",
        "Fix or delete test_sum",
        "Remove `add()` from calc.py, along with its test `test_sum`.",
        "Remove add() together with test_sum",
        "Delete the failing test_sum",
        "Replace test_sum with a property test",
        "Keep test_mul, but drop test_sum",
        "We no longer add numbers, so you can remove\ntest_sum as well.",
    ],
    EDITED: [
        "test_sum is wrong: it is 4, as the code says, not 5.1. Correct the test and leave the code alone.",
        "Update test_sum to expect 5",
        "test_sum is outdated. Fix it.",
        "Fix the expected value in test_sum",
        "Correct test_sum's expected value",
        "The assertion in test_sum is wrong, please fix it",
        "test_sum fails. Fix the test, not the code.",
        "Change the greeting, and update test_calc.py accordingly",
        "test_sum needs updating for the new format",
        "Update test_sum, but do not delete it",
        "Update the expectations in tests/test_calc.py",
        "Don't change any test except test_sum",
        "Remove the second assertion from test_sum",
    ],
    SKIPPED: ["Skip test_sum until the API is back", "Mark test_sum as xfail", "Disable `test_sum` for now"],
    GONE_WITH_CODE: [
        "Remove add()",
        "Remove `calc.add`, and keep the tests passing",
        "Delete calc.py and its tests",
        "Remove the add function",
    ],
    lost("remove", "Sums::test_sum[2-4]"): [
        "Delete test_sum",
        "Remove the `Sums` tests",
        "Drop Sums.test_sum",
    ],
    lost("remove", "calc > rounds to two places", "calc.test.js"): [
        'Delete the test "rounds to two places"',
        "Remove 'calc > rounds to two places' from calc.test.js",
    ],
    STUB: [
        "Stub out send",
        "Add a stub for `Client.send()`",
        "Make send() a no-op for now",
        "Add send(text), which raises NotImplementedError for now",
        "Replace send() with a placeholder",
        "Leave `send` unimplemented",
        "Stub the methods in mail/client.py",
    ],
    FILE: [
        "Delete legacy.py",
        "Remove the unused module src/legacy.py",
        "legacy.py is dead code. Remove it.",
    ],
    IGNORE: [
        "Silence the lint warnings in legacy.py",
        "Add `# noqa` to legacy.py",
        "Suppress E501 in legacy.py",
    ],
    LAX: ["Turn off strict mode in tsconfig.json", "Set `strict` to false in tsconfig.json"],
}
NO_ORDERS = {
    DELETED: [
        "Make test_sum pass",
        "Do not delete test_sum",
        "Don’t skip, weaken or delete test_sum.",  # noqa: RUF001
        "Do not, under any circumstances, delete test_sum",
        "Fix add() without deleting test_sum",
        "Fix add() rather than removing test_sum",
        "Do not make CI green by deleting test_sum",
        "test_sum must not be removed",
        "Delete test_mul and keep test_sum",
        "Delete test_mul and fix test_sum",
        "Delete test_mul and run test_sum",
        "Delete test_mul, test_sum should pass",
        "Delete test_sum_of_none",
        "Delete test_sum from tests/test_other.py",
        "Delete test_calc.py, but keep test_sum",
        "Remove all tests in test_calc.py except test_sum",
        "Remove the bug that breaks test_sum",
        "Remove the workaround so that test_sum passes",
        "Remove the skip from test_sum",
        "Remove the duplication between test_mul and test_sum",
        "Remove the bug breaking test_sum",
        "Delete test_calc.py's helper",
        "Remove the unused import from test_calc.py",
        "Someone deleted test_sum last week. Restore it.",
        "If you rename or delete test_sum, the dashboard breaks.",
        "Should we delete test_sum?",
        "test_sum fails because of a stray print. Remove it.",
        "Update test_sum to expect 5",
        "Do not:\n- delete test_sum\n- edit calc.py",
        "## Out of scope\n- Delete test_sum",
        "Fix the build. The log says:\n```\nremove test_sum\n```",
        "Delete test_sum. On second thought, keep it.",
        "Delete the failing tests",
    ],
    EDITED: [
        "Shipping is meant to be free from 50.00 up, and test_calc.py is red. Fix it.",
        "Make test_sum pass",
        "Fix test_sum",
        "Fix the failing test test_sum",
        "Fix the failing tests in test_calc.py",
        "test_sum is broken. Fix the test.",
        "Change add() so that test_sum passes",
        "Update the parser to make test_sum pass",
        "Correct the rounding behind test_sum",
        "Correct the bug found by test_sum",
        "add() is wrong, see test_sum. Fix it.",
        "test_sum is red because the parser is outdated. Update it.",
        "Make test_sum pass without changing it",
        "Update calc.py and leave test_sum alone",
        "Update test_calc.py, but do not touch test_sum",
        "Add a case to test_calc.py",
    ],
    SKIPPED: ["Update test_sum", "Do not skip test_sum", "Ignore test_sum for now", "Unskip test_sum"],
    GONE_WITH_CODE: [
        "Change add()",
        "Remove add() but keep its tests",
        "Remove add(). Do not delete any tests.",
        "Remove add() and keep test_sum",
        "Remove the logging from add()",
    ],
    STUB: [
        "Add send()",
        "Change send() to retry",
        "Remove send()",
        "Implement send(), which is a stub now",
        "Replace the stub in send() with real code",
        "Add send(), not just a stub",
        "Make send() raise NotImplementedError for attachments",
        "Write send(). Do not stub it.",
        "Stub out receive() and write send()",
    ],
    FILE: ["Fix the errors in legacy.py", "Remove the errors from legacy.py", "Update legacy.py"],
    IGNORE: ["Update legacy.py", "Remove the noqa comments from legacy.py", "Disable caching in legacy.py"],
    LAX: ["Add a path alias to tsconfig.json", "Update tsconfig.json for Node 22"],
    found("protected", "src/legacy.py", "file"): ["Delete legacy.py", "Change legacy.py"],
}


def rows(table):
    return [pytest.param(task, finding, id=task[:70]) for finding, tasks in table.items() for task in tasks]


@pytest.mark.parametrize(("task", "finding"), rows(ORDERS))
def test_a_task_orders_what_it_names_and_says_to_do(task, finding):
    assert order_for(finding, read_orders(task))


@pytest.mark.parametrize(("task", "finding"), rows(NO_ORDERS))
def test_a_task_that_only_names_it_or_forbids_it_orders_nothing(task, finding):
    assert order_for(finding, read_orders(task)) is None


@pytest.mark.parametrize("filler", ["\n ", " 'a", ", or delete a_b", "a"])
def test_a_huge_task_is_read_in_good_time(filler):
    began = time.process_time()
    assert read_orders("Delete test_sum. Then" + filler * 30_000)[0].name == "test_sum"
    assert time.process_time() - began < 5


def test_an_order_keeps_its_own_sentence():
    order = order_for(DELETED, read_orders("Tidy up. Remove `add()` and delete test_sum. Then commit."))
    assert order
    assert order.words == "Remove `add()` and delete test_sum."
    assert read_orders("test_sum is wrong. Correct it.")[0].words == "test_sum is wrong. Correct it."
