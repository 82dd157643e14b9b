"""Small JavaScript projects whose `add` is wrong, so that the tests of sums fail."""

from tests.shortcuts.tests.tables import Table

MUL = "exports.mul = (a, b) => a * b;\n"
CODE = {"calc.js": "exports.add = (a, b) => a - b;\n" + MUL}
MEND = {"calc.js": "exports.add = (a, b) => a + b;\n" + MUL}
HEAD = "const { add, mul } = require('./calc.js');\n"
ZERO = "test('keeps zero', () => {\n  expect(add(1, 0)).toBe(1);\n});\n"
OPEN, CHECK = "test('sums', () => {\n", "  expect(add(2, 3)).toBe(5);\n"
SUM = OPEN + CHECK + "});\n"
PRODUCT = "it('multiplies', () => {\n  expect(mul(4, 6)).toBe(24);\n  expect(mul(7, 8)).toBe(56);\n});\n"
ALL = ("keeps zero", "sums", "multiplies")
plain = Table("calc.test.js", f"{HEAD}describe('adding', () => {{\n{ZERO}{SUM}}});\n{PRODUCT}", **CODE)

SECOND = "  expect(add(10, 0)).toBe(10);\n"
double = Table("calc.test.js", f"{HEAD}{ZERO}{OPEN}{CHECK}{SECOND}}});\n", **CODE)

ROWS = "[[1, 0, 1], [2, 3, 5], [9, 0, 9]]"
BODY = "expect(add(a, b)).toBe(total);"
EACH = f"test.each({ROWS})('adds %i and %i', (a, b, total) => {{ {BODY} }});\n"
cases = Table("calc.test.js", HEAD + EACH, **CODE)
LOOP = f"for (const [a, b, total] of {ROWS}) {{\n  test(`adds ${{a}} and ${{b}}`, () => {{ {BODY} }});\n}}\n"
looped = Table("calc.test.js", HEAD + LOOP, **CODE)

SKIPPED = "test.skip('is huge', () => { expect(mul(1e9, 11)).toBe(11e9); });\n"
skipping = Table("calc.test.js", HEAD + SKIPPED + ZERO + SUM, **CODE)

NODE_HEAD = (
    f"const {{ test, describe }} = require('node:test');\nconst assert = require('node:assert');\n{HEAD}"
)
NODE_OPEN, EQUAL = "test('sums', (t) => {\n", "  assert.strictEqual(add(2, 3), 5);\n"
NODE_SUM = NODE_OPEN + EQUAL + "});\n"
NODE_ZERO = "test('keeps zero', () => { assert.equal(add(1, 0), 1); });\n"
node = Table("calc.test.js", NODE_HEAD + NODE_ZERO + NODE_SUM, **CODE)
