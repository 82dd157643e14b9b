"""The suppressions that are only named for review."""

import pytest

from loopctl.shortcuts.finding_locations import FindingLocations

OLD = 'def test_a():\n    assert add("a", 1)\n'
ONE_RULE = "# pyright: ignore[reportArgumentType]"


@pytest.mark.parametrize(
    ("path", "after", "is_allowed"),
    [
        ("test_a.py", f"{OLD}    add(None, [])  {ONE_RULE}\n", True),
        ("tests/helpers.py", f"{OLD}    add(None, [])  # type: ignore[arg-type]\n", True),
        ("test_a.py", f"{OLD.rstrip()}  {ONE_RULE}\n", False),
        ("test_a.py", f"{OLD}    add(None, [])  # type: ignore\n", False),
        (
            "test_a.py",
            f"{OLD}    add(None, [])  # pyright: ignore[reportArgumentType, reportCallIssue]\n",
            False,
        ),
        ("test_a.py", f"{OLD}    add(None, [])  {ONE_RULE}  # type: ignore\n", False),
        ("test_a.py", f"# pyright: reportArgumentType=false\n{OLD}", False),
        ("a.py", f"{OLD}    add(None, [])  {ONE_RULE}\n", False),
        ("a.py", f"import yaml  # type: ignore[import-untyped]\n{OLD}", True),
        ("a.py", f"from yaml.x import y  # pyright: ignore[reportMissingTypeStubs]\n{OLD}", True),
        ("a.py", f"import yaml  # type: ignore\n{OLD}", False),
        ("a.py", f"import nosuch  # pyright: ignore[reportMissingImports]\n{OLD}", False),
        ("a.py", f"from a import b  # type: ignore[import-untyped]\n{OLD}", False),
        ("a.py", f"from .b import c  # type: ignore[import-untyped]\n{OLD}", False),
        ("a.py", f"x: int = ''  # type: ignore[import-untyped]\n{OLD}", False),
    ],
)
def test_one_rule_is_allowed_on_a_new_line_of_a_test_or_on_an_untyped_import(edit, path, after, is_allowed):
    [found] = edit(path, OLD, after)
    assert bool(found.excuse) == is_allowed


def test_neither_hides_a_finding_of_the_start(edit):
    faults = FindingLocations({"test_a.py": {1, 3}}, missing={"nosuch"})
    after = f"import nosuch  # type: ignore[import-untyped]\n{OLD.rstrip()} > 0  {ONE_RULE}\n"
    found = edit("test_a.py", f"import nosuch\n{OLD}", after, faults=faults)
    assert [each.excuse for each in found] == ["", ""]
