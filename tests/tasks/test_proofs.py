"""A task's own proof, as each plan format holds it."""

import json

import pytest

from loopctl.errors import LoopctlError, UsageError
from loopctl.model.plan_state import first_plan_state


@pytest.mark.parametrize(
    ("detail", "commands"),
    [
        ("  Proof: `make a`", ["make a"]),
        ("Proof: `make a`", ["make a"]),
        ("\n\tproof:`make a`.", ["make a"]),
        ("  - Proof: `make a`", ["make a"]),
        ("  1. **Proof:** `make a`", ["make a"]),
        ("  * __Proof__: run `make a`, which passes", ["make a"]),
        ("  **Proof: `make a`**", ["make a"]),
        ("  > Proof: `make a`", ["make a"]),
        ("  Proof: `` test `id -u` = 0 ``", ["test `id -u` = 0"]),
        ("  Proof: ```make a```\n  Proof: `make b`", ["make a", "make b"]),
        ("  Proofs: `make a`, `make b` and `make a`", ["make a", "make b"]),
        ("  Proof: `ls` prints `a.txt`", ["ls"]),
        (r"  Proof: `grep -q '<!-- \*x\* \' a`", [r"grep -q '<!-- \*x\* \' a"]),
        ("  Proof: the `mul` function exists", []),
        ("  Proof: make a", []),
        ("  Proof: ` `", []),
        ("  Waterproof: `make a`", []),
        ("  Explain the line Proof: `make a`", []),
        ("  <!-- Proof: `make a` -->", []),
        ("  ````\n  ```\n  Proof: `make a`\n  ````\n  Proof: `make b`", ["make b"]),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_proof_line_as_people_write_it(read, detail, commands, line_end):
    first, second = read(f"- [ ] A\n{detail}\n- [ ] B\n".replace("\n", line_end))
    assert (list(first.proofs), second.proofs) == (commands, ())


@pytest.mark.parametrize(
    ("plan", "commands"),
    [
        ("## [ ] A\n\nWhy.\n\nProof: `a`\n\n## [ ] B\n", [("a",), ()]),
        ("## [ ] A\n\n- [ ] B\n  Proof: `b`\n\nProof: `a`\n", [("a",), ("b",)]),
        ("- [ ] A\n  - [ ] B\n    Proof: `b`\n  Proof: `a`\n", [("a",), ("b",)]),
        ("| Done | Task | Proof |\n|---|---|---|\n| [ ] | A | `a \\| b` |\n", [("a | b",)]),
        ("Proof: `a`\n\n- [ ] A\n", [()]),
    ],
)
def test_a_proof_belongs_to_the_task_that_it_stands_under(read, plan, commands):
    assert [task.proofs for task in read(plan)] == commands


@pytest.mark.parametrize(
    ("fields", "commands"),
    [
        ({"proof": "make a\nmake b"}, ("make a\nmake b",)),
        ({"proof": ["`make a`", "", "`a` | `b`"]}, ("make a", "`a` | `b`")),
        ({"proof": None, "acceptanceCriteria": ["Fast", "Proof: `make a`"]}, ("make a",)),
    ],
)
def test_a_proof_in_json(read, fields, commands):
    assert read(json.dumps([{"title": "A", **fields}]), "prd.json")[0].proofs == commands


def test_a_proof_that_is_no_command_is_an_error(read):
    with pytest.raises(LoopctlError, match=r'prd.json:1: "proof" is not a command'):
        read('[{"title": "A", "proof": true}]', "prd.json")


@pytest.mark.parametrize("name", ["plan.md", "prd.json"])
@pytest.mark.parametrize("detail", ["", "Why.", "<!-- open", "```\nopen"])
def test_an_added_proof_reads_back_as_it_was_given(plan_of, name, detail):
    commands = ("test `id -u` = ``0`", "grep '<!--' é  | wc -l", "- [ ] x")
    plan = plan_of("", name)
    plan.add("A", detail, proofs=commands)
    assert [task.proofs for task in plan.read()] == [commands]


def test_markdown_refuses_a_proof_of_several_lines(plan_of):
    plan = plan_of("- [ ] A\n")
    with pytest.raises(UsageError, match="one line"):
        plan.add("B", proofs=["make a\nmake b"])
    assert len(plan.read()) == 1


@pytest.mark.parametrize(("boxes", "ticked"), [("x  ", ["1"]), (" x ", ["2"]), ("x x", ["1", "3"])])
def test_namesakes_keep_their_numbers_when_one_is_ticked(read, boxes, ticked):
    agenda = first_plan_state("plan.md", read("- [ ] Write tests\n" * 3))
    reading = agenda.follow(read("".join(f"- [{box}] Write tests\n  A note.\n" for box in boxes)))
    assert sorted(number for number, task in reading.items() if task.done) == ticked
