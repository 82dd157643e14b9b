from dataclasses import replace

import pytest

from loopctl.model.findings import Finding, by_file
from loopctl.review.evidence import Evidence
from loopctl.review.order import review_diff
from loopctl.review.ranges import open_range
from tests.support.files import write

UNSAFE = "def find(db, name):\n    db.execute(f\"SELECT * FROM t WHERE name = '{name}'\")\n"
ROUTE = "@app.get('/{}')\ndef f(): ...\n"


def factor(group, name):
    return next(each for each in group.factors if each.name == name)


def test_a_new_security_finding_puts_its_group_first(review_of):
    first, second = review_of({"a.py": ROUTE.format("a") * 9, "b.py": ROUTE.format("b") + UNSAFE}).groups
    assert first.files[0].notes == ("1 security finding", "no test nearby")
    assert factor(first, "risk").why == "1 new security finding in b.py; requests from outside reach it."
    assert (factor(first, "risk").value, factor(second, "risk").value) == (0.64, 0.1)


def test_a_finding_that_was_there_before_weighs_less_even_after_a_move(review_of):
    (group,) = review_of({"a.py": None, "b.py": "\n" + UNSAFE}, {"a.py": UNSAFE}).groups
    assert (factor(group, "risk").value, factor(group, "risk").why) == (
        0.18,
        "1 older security finding in b.py; 1 moved module in b.py.",
    )


def test_uncertainty_falls_as_tests_come_nearer(root, review_of):
    unchanged = {"tests/test_named.py": "\n", "tests/test_things.py": "import imported"}
    changed = {f"{name}.py": ROUTE.format(name) for name in ("bare", "named", "imported")}
    review = review_of(changed | {"tested.py": "x = 1", "tests/test_x.py": "import tested"}, unchanged)
    values = {group.files[0].path: factor(group, "uncertainty").value for group in review.groups}
    assert values == {"bare.py": 0.6, "named.py": 0.25, "imported.py": 0.25, "tested.py": 0}
    assert all("no loop history" in factor(group, "uncertainty").why for group in review.groups)


def test_centrality_counts_dependents_and_groups(review_of):
    users = {f"{name}.py": "import db\n" + ROUTE.format(name) for name in "ab"}
    first, *others = review_of({**users, "db.py": "x = 1"}).groups
    assert factor(first, "centrality").why == "2 changed files depend on db.py; it is used by 2 other groups."
    assert [factor(group, "centrality").value for group in (first, *others)] == [0.4, 0, 0]


def test_changes_to_public_names_are_noted_but_not_new_annotations(review_of):
    before = {"a.py": "def gone(): ...\ndef wider(a): ...\ndef typed(a, b=1): ...\ndef _own(): ..."}
    review = review_of({"a.py": "def wider(a, b): ...\ndef typed(a: int, b: int = 1) -> None: ..."}, before)
    assert review.files[0].notes == ("removes gone", "new signature of wider", "no test nearby")


def test_a_lock_file_adds_no_surface(review_of):
    (group,) = review_of({"uv.lock": "x\n" * 5000}).groups
    assert factor(group, "surface area").value == 0


def test_what_the_loop_measured_raises_the_score(root, commit):
    commit({})
    write(root, {"a.py": "x = 1"})
    shortcut = by_file(
        [Finding(kind="shortcut", source="shortcuts", rule="suppression", message="", path="a.py")]
    )
    calm = Evidence(has_history=True)
    expected = {
        "rewritten in 7 iterations": replace(calm, rewrites={"a.py": 7}),
        "2 returned findings": replace(calm, returned={"a.py": 2}),
        "1 open shortcut": replace(calm, findings=shortcut),
        "1 allowed shortcut": replace(calm, allowed=shortcut),
    }
    with open_range(root, None) as (diff, _):
        (plain,) = review_diff(diff, calm, "").groups
        for note, evidence in expected.items():
            (group,) = review_diff(diff, evidence, "").groups
            assert group.files[0].notes[0] == note
            assert any(note in each.why for each in group.factors)
            assert group.score > plain.score


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("vendor/a.py", UNSAFE),
        ("huge.py", UNSAFE + "x = 1\n" * 200_000),
        ("A.java", "class A {}"),
    ],
    ids=["vendored", "too large", "no rules"],
)
def test_code_that_was_not_scanned_is_not_called_clean(review_of, path, text):
    (group,) = review_of({path: text}).groups
    assert (
        factor(group, "risk").why == f"Nothing is known against it; the security rules did not read {path}."
    )


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("shop/vendor/a.py", UNSAFE),
        ("a.vue", "<template><p/></template>\n<script>eval(location.hash)</script>"),
        ("a.svelte", '<script lang="ts" generics="T extends Map<A, B>">eval(location.hash)</script>'),
    ],
)
def test_components_and_a_shops_vendors_are_scanned(review_of, path, text):
    assert "1 security finding" in review_of({path: text}).files[0].notes


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("tests/test_a.py", "tests/test_a.py.bak", "1 lost test file in tests/test_a.py.bak."),
        ("tests/test_a.py", "tests/test_b.py", "The security rules found nothing."),
        ("lib/a.py", "lib/b.py", "1 moved module in lib/b.py."),
        ("lib/a.py", "lib/a/__init__.py", "The security rules found nothing."),
    ],
)
def test_a_rename_is_a_risk_where_it_loses_a_test_or_moves_a_module(review_of, old, new, why):
    text = "def test_it(): ...\n"
    (group,) = review_of({old: None, new: text}, {old: text}).groups
    assert factor(group, "risk").why == why


@pytest.mark.parametrize(
    ("path", "before", "after", "notes"),
    [
        ("a.py", "class C:\n    def m(self): ...", "from b import C", []),
        ("a.js", "module.exports = { a, b: 1, c() {} }", "module.exports = { a }", ["removes b and c"]),
        (
            "a.ts",
            "export class C { a(x) {} b() {} private c() {} }",
            "export class C { a(x, y) {} }",
            ["removes C.b", "new signature of C.a"],
        ),
    ],
)
def test_what_importers_lose_is_noted(review_of, path, before, after, notes):
    (file,) = review_of({path: after}, {path: before}).files
    assert [note for note in file.notes if note != "no test nearby"] == notes
