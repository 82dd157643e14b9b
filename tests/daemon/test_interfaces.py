import pytest

from loopctl.daemon.interfaces import changed_names

PYTHON = """\
Size = int
def typed() -> Size:
    return 1
def inferred():
    return 2
class Box:
    def fill(self) -> None:
        self.count = 3
        print(4)
"""
SCRIPT = """\
export function typed(): number { return 1; }
export const inferred = () => { return 2; };
export default 3;
"""


@pytest.mark.parametrize(
    ("path", "text", "old", "new", "names"),
    [
        ("a.py", PYTHON, "1", "'1'", set()),
        ("a.py", PYTHON, "4", "5", set()),
        ("a.py", PYTHON, "Size = int", "# Bytes.\nprint()\nSize = int", set()),
        ("a.py", PYTHON, "2", "'2'", {"inferred"}),
        ("a.py", PYTHON, "3", "'3'", {"Box"}),
        ("a.py", PYTHON, "= int", "= str", {"Size", "typed"}),
        ("a.py", PYTHON, "Size = int", "from sizes import *", None),
        ("a.ts", SCRIPT, "1", "'1'", set()),
        ("a.ts", SCRIPT, "2", "'2'", {"inferred"}),
        ("a.ts", SCRIPT, "3", "'3'", None),
        ("a.go", "package a\nfunc F() int { return 1 }\n", "1", "2", set()),
        ("a.json", "1", "1", "2", None),
    ],
)
def test_the_names_that_other_files_may_see_differently(path, text, old, new, names):
    assert changed_names(path, text, text.replace(old, new)) == names
