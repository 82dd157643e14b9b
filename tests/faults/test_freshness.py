"""Speed never buys a stale answer: random changes, against the checker's own command."""

import random
import shutil
from collections import Counter

import pytest

from tests.support.checkers import install_typescript, pyright_says, tsc_says, tsconfig
from tests.support.faults import begin
from tests.support.sandbox import wait_for

PYTHON = (
    "from {folder}.m{other} import f as g\n\n\ndef f() -> {kind}:\n    return {value}\n\n\nn: int = g()\n"
)
SCRIPT = (
    'import {{ f as g }} from "../{folder}/m{other}";\n'
    "export function f(): {kind} {{ return {value}; }}\nexport const n: number = g();\n"
)


@pytest.mark.parametrize("checker", ["pyright", 5, 7])
def test_every_verdict_equals_a_cold_run(checker, box):
    chance, is_python = random.Random(str(checker)), checker == "pyright"
    suffix, kinds = (".py", ("int", "str")) if is_python else (".ts", ("number", "string"))

    def text():
        blanks = {"folder": chance.choice("aab"), "other": chance.randrange(5), "kind": chance.choice(kinds)}
        return (PYTHON if is_python else SCRIPT).format(**blanks, value=chance.choice(("1", '"1"')))

    def anywhere():
        return box.root / chance.choice("aab") / f"m{chance.randrange(5)}{suffix}"

    def change():
        path, other, action = anywhere(), anywhere(), chance.random()
        other.parent.mkdir(exist_ok=True)
        if action < 0.6 or not path.exists():
            other.write_text(text())
        elif action < 0.8:
            path.replace(other)
        elif action < 0.95:
            path.unlink()
        else:
            shutil.rmtree(box.root / "b", ignore_errors=True)

    def recorded():
        return Counter(
            (f["path"], f["line"], f["rule"]) for f in box.status()["findings"] if f["kind"] != "shortcut"
        )

    if not is_python:
        install_typescript(box.root, checker)
        box.write({"tsconfig.json": tsconfig()})
    box.commit({f"anchor{suffix}": "missing\n", **{f"a/m{n}{suffix}": text() for n in range(5)}})
    begin(box, "--allow", "deletions")
    for turn in range(12):
        for _ in range(chance.randint(1, 4)):
            change()
            box.edit({}, tool=chance.choice(("Bash", "Edit")))
        cold = (pyright_says if is_python else tsc_says)(box.root)
        if turn % 2:
            # What is checked in the background arrives with later hooks.
            wait_for(lambda: box.edit({}) is not None and recorded() == cold, 30)  # noqa: B023
        assert "CONTINUE" in box.stop()["systemMessage"]
        assert recorded() == cold
