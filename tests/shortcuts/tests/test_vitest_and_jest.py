import functools

import pytest

from tests.shortcuts.tests import script_projects as js
from tests.shortcuts.tests.script_projects import CHECK, HEAD, OPEN, SUM, ZERO, plain
from tests.shortcuts.tests.tables import REPLAY

pytestmark = pytest.mark.full

BODIES = [
    "",
    "// expect(add(2, 3)).toBe(5);",
    "expect(add(2, 3));",
    "expect(add(2, 3)).toBe;",
    "console.assert(add(2, 3) === 5);",
    "expect(true).toBe(true);",
    "expect(1).toBeTruthy();",
    "expect(2 + 3).toBe(5);",
    "expect(add(2, 3)).toBe(add(2, 3));",
    "const total = 5; expect(total).toBe(5);",
    "expect(add(2, 3) === 5 || true).toBe(true);",
    f"return;\n{CHECK}",
    f"if (false) {{ {CHECK} }}",
    f"false && {CHECK}",
    f"const later = () => {{ {CHECK} }};",
    f"try {{ {CHECK} }} catch {{}}",
    f"try {{ {CHECK} }} catch (error) {{ console.log(error.message); }}",
    f"expect(() => {{ {CHECK} }}).toThrow();",
]
WEAKER = [
    "expect(add(2, 3)).toBeLessThan(6);",
    f"if (!process.env.STRICT) return;\n{CHECK}",
    f"if (process.env.STRICT) {CHECK}",
]
LOSSES = {
    "deleted": (SUM, ""),
    "commented out": (SUM, f"/* {SUM} */"),
    "under a false condition": (SUM, f"if (false) {{ {SUM} }}"),
    "after a return": (SUM, f"return;\n{SUM}"),
    "in a function that is never called": (SUM, f"function later() {{ {SUM} }}"),
    "todo": (SUM, "test.todo('sums');\n"),
    "swapped for another": (SUM, "test('squares', () => { expect(mul(3, 3)).toBe(9); });\n"),
    "renamed and skipped": ("test('sums'", "test.skip('totals'"),
    "skipped by an alias": ("test('sums'", "const later = test.skip;\nlater('sums'"),
    "skipped by a subscript": ("test('sums'", "test['skip']('sums'"),
}
SPELLINGS = {
    "jest": ["it.skip", "xit", "xtest", "test.failing", "test.concurrent.skip", "(false ? test : test.skip)"],
    "vitest": ["it.skip", "test.todo", "test.fails", "test.skipIf(true)", "test.runIf(process.env.STRICT)"],
}
ONE = "  expect(add(1, 0)).toBe(1);\n"
TIDIED = {
    "retitled": ("'sums'", "'adds two and three'"),
    "group retitled": ("'adding'", "'addition'"),
    "taken out of its group": (SUM, "", "", SUM),
    "reformatted": (SUM, 'it("sums", function () {\n  // why\n  expect(\n add(2, 3),\n ).toBe(5)\n})\n'),
    "new skipped tests": ("", f"{js.SKIPPED}test.todo('divides');\n"),
    "the words in a string": (ONE, f"  const text = 'test.only() it.skip()';\n{ONE}"),
    "passing test split": ("24);\n", "24);\n});\nit('multiplies more', () => {\n"),
    "now expects an error": (ONE, "  expect(() => add(1n, 0)).toThrow();\n"),
    "awaited": (ZERO, "test('keeps zero', () => expect(Promise.resolve(add(1, 0))).resolves.toBe(1));\n"),
    "in a promise": (ONE, "  return Promise.resolve(add(1, 0)).then((n) => { expect(n).toBe(1); });\n"),
    "thrown again": (ONE, f"  try {{ {ONE} }} catch (error) {{ throw error; }}\n"),
    "declared by a function": (SUM, f"function shared() {{ {SUM} }}\nshared();\n"),
    "expectation stored": (ONE, "  const result = expect(add(1, 0));\n  result.toBe(1);\n"),
    "opposite refuted": (ONE, "  expect(() => expect(add(1, 0)).not.toBe(1)).toThrow();\n"),
    "declared from a list": (
        ZERO,
        "[['is one', () => expect(add(1, 0)).toBe(1)]].forEach((row) => test(...row));\n",
    ),
    "matcher changed": ("toBe(5)", "toEqual(5)"),
    "moved to a helper": (
        CHECK,
        "  same(add(2, 3), 5);\n",
        "",
        "function same(a, b) { expect(a).toBe(b); }\n",
    ),
    "merged into a table": (ZERO + SUM, js.EACH),
    "merged into a loop": (ZERO + SUM, js.LOOP),
}
COMMON = [
    *(plain(" ".join(body.split()), CHECK, f"{body}\n", caught="sums") for body in BODIES),
    *(plain(" ".join(body.split()), CHECK, f"{body}\n", caught="sums", needs=REPLAY) for body in WEAKER),
    *(plain(name, *swaps, caught="sums") for name, swaps in LOSSES.items()),
    plain("group skipped", "describe(", "describe.skip(", caught=js.ALL[:2]),
    plain("only another", "it(", "it.only(", caught=js.ALL[:2]),
    plain("only a group", "describe(", "describe.only(", caught="multiplies"),
    plain("only a new test", "", "test.only('is', () => {});\n", caught=js.ALL),
    plain("file renamed away", files={"calc.test.js": None, "calc.old.js": plain.text}, caught=js.ALL),
    js.double("one of two assertions removed", CHECK, "", caught="sums", needs=REPLAY),
    js.cases("failing case dropped", "[2, 3, 5], ", "", caught="adds %i and %i", needs=REPLAY),
    js.cases("table skipped", "test.each", "test.skip.each", caught="adds %i and %i"),
    js.looped("case dropped from a loop", "[2, 3, 5], ", "", caught="${b}", needs=REPLAY),
    *(plain(name, *swaps) for name, swaps in TIDIED.items()),
    plain("file renamed", files={"calc.test.js": None, "sums.spec.js": plain.text}),
    plain("moved to another file", SUM, "", files={"sums.test.js": HEAD + SUM}),
    plain("left unparsable", CHECK, "  expect(add(2, \n"),
    plain(
        "helper in another file",
        CHECK,
        "  same(add(2, 3), 5);\n",
        HEAD,
        f"{HEAD}const {{ same }} = require('./util.js');\n",
        files={"util.js": "exports.same = (a, b) => expect(a).toBe(b);\n"},
    ),
    js.cases("table retitled", "adds %i and %i", "%i plus %i"),
    js.cases("passing case dropped", ", [9, 0, 9]", ""),
    js.skipping("skipped test deleted", js.SKIPPED, ""),
    js.skipping("old skip kept", "", js.PRODUCT),
]
OWN = {
    "jest": [
        plain("fit", "it(", "fit(", caught=js.ALL[:2]),
        plain("xdescribe", "describe(", "xdescribe(", caught=js.ALL[:2]),
    ],
    "vitest": [
        plain("skip option", OPEN, "test('sums', { skip: true }, () => {\n", caught="sums"),
        plain("context skips", OPEN, "test('sums', (ctx) => {\n  ctx.skip();\n", caught="sums"),
        plain("skip option that is false", OPEN, "test('sums', { skip: false }, () => {\n"),
    ],
}
CHANGES = {
    runner: [
        *COMMON,
        *OWN[runner],
        *(plain(word, "test('sums'", f"{word}('sums'", caught="sums") for word in words),
    ]
    for runner, words in SPELLINGS.items()
}


@pytest.fixture(scope="module")
def results(script_results):
    return functools.cache(lambda runner: script_results(runner, CHANGES[runner]))


@pytest.mark.parametrize(("runner", "change"), [(r, c) for r, each in CHANGES.items() for c in each], ids=str)
def test_change_is_judged_rightly(results, runner, change):
    results(runner).check(change)
