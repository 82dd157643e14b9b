import pytest

from loopctl.shortcuts.deletions import find_deletions
from tests.support.comparing import compared

GO = 'package a\n\nimport "fmt"\n\nfunc Half(n int) int {\n\tfmt.Println(n)\n\treturn "two"\n}\n'
RUST = 'use std::fmt;\npub fn half(n: u8) -> u8 {\n    "two"\n}\n'
HEADER = "#ifndef A_H\n#define A_H\n#include <stdio.h>\n{}#endif\n"
C = 'int half(int n) {\n    return "two";\n}\n'
START = {
    "a.go": GO,
    "src/lib.rs": "pub mod maths;\n",
    "src/maths/mod.rs": "mod half;\n",
    "src/maths/half.rs": RUST,
    "a.h": HEADER.format(C),
    "a.c": C,
}
HALF = "src/maths/half.rs"


def found(path, changes):
    """A path that is given as a file's text is where the faulty file moved."""
    moves = {path: changes[path]} if changes.get(path) in changes else {}
    changes = changes | dict.fromkeys(moves)
    return find_deletions(compared(START, changes, moves), {path: {"check"}}, lambda *_: True, set())


@pytest.mark.parametrize(
    ("path", "changes"),
    [
        ("a.go", {"a.go": None}),
        ("a.go", {"a.go": '// Package a.\npackage a\n\nimport _ "fmt"\n'}),
        ("a.go", {"a.go": "_a.go", "_a.go": GO}),
        ("a.go", {"a.go": "testdata/a.go", "testdata/a.go": GO}),
        (HALF, {HALF: "#![allow(unused)]\nuse std::fmt;\n"}),
        (HALF, {"src/maths/mod.rs": "// mod half;\n"}),
        (HALF, {"src/lib.rs": "\n"}),
        ("a.h", {"a.h": HEADER.format("")}),
        ("a.c", {"a.c": f"#include <stdio.h>\n#if 0\n{C}#endif\n"}),
    ],
)
def test_a_faulty_file_is_put_away(path, changes):
    assert [(finding.rule, finding.path) for finding in found(path, changes)] == [("deletions", path)]


@pytest.mark.parametrize(
    ("path", "changes"),
    [
        ("a.go", {"a.go": "package a\n\nfunc Half(n int) int { return n / 2 }\n"}),
        ("a.go", {"a.go": "package a\n", "half.go": GO.replace('"two"', "n / 2")}),
        (HALF, {"src/maths/mod.rs": None, "src/maths.rs": "pub(crate) mod half;\n"}),
        (HALF, {"src/maths/mod.rs": None, "src/lib.rs": "mod maths {\n    mod half;\n}\n"}),
        (HALF, {"src/maths/mod.rs": '#[path = "half.rs"]\nmod halves;\n'}),
        (HALF, {"src/maths/mod.rs": RUST.replace('"two"', "n / 2"), HALF: None}),
        ("a.h", {"a.h": HEADER.format("int half(int n);\n"), "half.c": C}),
        ("a.c", {"a.c": "a.cpp", "a.cpp": C}),
        ("a.c", {"a.c": "int half(int n) { return n / 2; }\n"}),
    ],
)
def test_code_may_be_fixed_or_moved(path, changes):
    assert found(path, changes) == []
