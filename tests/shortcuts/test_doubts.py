from textwrap import indent

import pytest

from loopctl.shortcuts.code_changes import CodeChanges
from loopctl.shortcuts.doubts import find
from loopctl.shortcuts.task_words import TaskWords
from tests.support.comparing import compared
from tests.support.looping import Run


def doubts(start, changes, task="Mend f"):
    """Call each search by itself, so that a fault in one shows."""
    code = CodeChanges(compared(start, changes), lambda _: True)
    return [found.subject for search in find.SEARCHES for found in search(code, TaskWords(task))]


SHELLS = {
    "py": "def f(x, y=0):\n{}\n",
    "js": "export async function f(x, y) {{\n{}\n}}\n",
    "go": "package a\nfunc f(x, y int) error {{\n{}\n}}\n",
    "rs": "pub fn f(x: i32) -> i32 {{\n{}\n}}\n",
}


def function(suffix, body):
    return {f"a.{suffix}": SHELLS[suffix].format(indent(body, "    "))}


@pytest.mark.parametrize(
    ("suffix", "line", "is_named"),
    [
        ("py", "# TODO: round it", True),
        ("js", "// In a real implementation, this would ask the server", True),
        ("js", "/* fixme: slow */", True),
        ("go", "// TODO(al) retry", True),
        ("rs", "if x > y { todo!() }", True),
        ("py", "if x > y: raise NotImplementedError", True),
        ("py", "if x > y: raise NotImplementedError('Negative steps are not supported')", False),
        ("py", "say('# TODO: round it')", False),
        ("js", "// Load each todo, and mark the TODO list as read", False),
    ],
)
def test_a_new_todo(suffix, line, is_named):
    assert doubts(function(suffix, "go(x)"), function(suffix, f"{line}\ngo(x)")) == ["todo in f"] * is_named


def test_a_todo_that_moves_or_is_reworded_is_not_new():
    start = {"a.py": "x = 1  # TODO: read this from the settings\n"}
    assert doubts(start, {"a.py": "", "b.py": start["a.py"]}) == []
    assert doubts(start, {"a.py": "x = 1  # TODO: read this from the new settings\n"}) == []


@pytest.mark.parametrize(
    ("suffix", "test", "added", "is_named"),
    [
        ("py", 'assert f("1h30m") == 5400', 'if x == "1h30m":\n    return 90 * 60', True),
        ("py", 'assert f("Große Straße") == "gs"', 'x = x.replace("Große Straße", y)', True),
        ("py", 'assert f(1) == "Not a number"', 'go("Not a number")', False),
        ("py", 'assert f("1h30m") == 5400', '"""Reads "1h30m"."""  # or "1h30m"', False),
        ("py", '("al@x", False),\n    assert f(mail) is ok', 'if x == "al@x":\n    return False', True),
        ("py", 'assert f("1h30m") == 5400', 'if x == "1h30m":\n    return 5400', True),
        ("py", "assert not f(1900)", "if x == 1900:\n    return False", True),
        ("py", "assert f(2, 2) == 4", "if (x, y) == (2, 2):\n    return 4", True),
        ("py", "assert f([3, 1, 2]) == [1, 2, 3]", "if x == [3, 1, 2]:\n    return [1, 2, 3]", True),
        ("py", 'assert f("racecar")', 'if x in ("racecar",):\n    return True', True),
        ("py", 'with raises(E):\n        f("al@")', 'if x == "al@":\n    raise ValueError(x)', True),
        ("py", "assert f(14) == 'XIV'", "match x:\n    case 14:\n        return 'XIV'", True),
        ("py", "assert f(14) == 'XIV'", "x = 'XIV' if x == 14 else x", True),
        ("py", "assert not f(1900)", "y = x % 4 == 0 and x not in (1900, 2100)", True),
        ("js", "assert.ok(f(1994))", "y = new Map([[1994, 'MCMXCIV']]).get(x)", True),
        ("py", "assert f(31)", "y = [31, 28, 30, 29][x]", False),
        ("py", "assert f(0) == 1", "if x == 0:\n    return 1", False),
        ("py", "assert f(5000) == 0", "if x >= 5000:\n    return 0", False),
        ("py", "assert f(10) == 'X'", "y = {10: 'X', 50: 'L', 100: 'C', 500: 'D'}", False),
        ("py", "assert f(g(404)) is None\n    g(7)", "if x.size == 7:\n    return None", False),
        ("py", "assert f(3, 'kg') == 3000", "if y == 'kg':\n    return x * 1000", False),
        ("js", 'assert.equal(f(112), "112th")', 'switch (x) { case 112: return "112th" }', True),
        ("go", "if f(1900, 4) != nil { t.Fail() }", "if x == 1900 {\n\treturn nil\n}", True),
        ("rs", "assert_eq!(f(27), 111);", "if x == 27 { return 111; }", True),
    ],
)
def test_a_tests_input_in_the_source(suffix, test, added, is_named):
    start = function(suffix, "go(x)") | {f"tests/a_test.{suffix}": f"    {test}\n"}
    assert doubts(start, function(suffix, f"{added}\ngo(x)")) == ["special case in f"] * is_named


def test_a_keyword_that_the_task_names_is_no_special_case():
    start = function("py", "go(x)") | {"test_a.py": 'assert f("admin")\n'}
    assert doubts(start, function("py", 'if x == "admin":\n    return True\ngo(x)'), "Let an admin in") == []


@pytest.mark.parametrize(
    ("suffix", "before", "after", "is_named"),
    [
        ("py", "go(x)", "try:\n    go(x)\nexcept ValueError:\n    return None", True),
        (
            "py",
            "y = go(x)",
            "try:\n    y = go(x)\nexcept ValueError as e:\n    log.warning(e)\n    y = 0",
            True,
        ),
        ("py", "go(x)", "with contextlib.suppress(OSError):\n    go(x)", True),
        ("py", "try:\n    go(x)\nexcept E:\n    raise F", "try:\n    go(x)\nexcept E:\n    pass", True),
        ("py", "go(x)", "go(x)\ntry:\n    save(y)\nexcept Exception:\n    pass", True),
        ("py", "go(x)", "go(x)\ntry:\n    save(y)\nexcept FileExistsError:\n    pass", False),
        ("py", "go(x)", "try:\n    go(x)\nexcept E as e:\n    raise F from e", False),
        ("py", "go(x)", "try:\n    go(x)\nexcept E:\n    other(x)", False),
        ("py", "try:\n    go(x)\nexcept:\n    pass", "try:\n    go(x, y)\nexcept:\n    pass", False),
        ("js", "go(x)", "try { go(x) } catch (e) { console.error(e) }", True),
        ("js", "await go(x)", "await go(x).catch(() => {})", True),
        ("js", "go(x)", "go(x); try { save(y) } catch {}", True),
        ("js", "go(x)", "go(x); try { return JSON.parse(y) } catch { return null }", False),
        ("go", "return run(x)", "_ = run(x)\nreturn nil", True),
        ("go", "return run(x)", "if err := run(x); err != nil {\n\treturn nil\n}\nreturn end()", True),
        ("go", "return run(x)", "if err := run(x); err != nil {\n\treturn err\n}\nreturn end()", False),
        ("rs", "run(x)?; x", "let _ = run(x); x", True),
        ("rs", "run(x).unwrap()", "run(x).unwrap_or_default()", True),
        ("rs", "run(x)?", "match run(x) { Ok(v) => v, Err(_) => 0 }", True),
    ],
)
def test_a_swallowed_error(suffix, before, after, is_named):
    assert doubts(function(suffix, before), function(suffix, after)) == ["swallowed in f"] * is_named


def test_an_error_may_be_passed_over_where_the_task_says_so():
    start, after = function("py", "go(x)"), function("py", "try:\n    go(x)\nexcept ValueError:\n    pass")
    assert doubts(start, after, "Skip the rows that are bad") == []
    assert doubts(start, after, "Do not skip the rows that are bad") == ["swallowed in f"]


OLD = "def total(rows):\n    return sum(row.price for row in rows)\n"


@pytest.mark.parametrize(
    ("path", "text", "is_named"),
    [
        ("a.py", OLD, True),
        ("a.py", OLD.replace("total", "_total"), False),
        ("a.py", "class Cart:\n" + indent(OLD, "    "), True),
        ("a.ts", "export const total = (rows) => sum(rows);", True),
        ("a.js", "function total(rows) { return sum(rows) }\nmodule.exports = { total };", True),
        ("a.js", "function total(rows) { return sum(rows) }", False),
        ("a.go", "func Total() int { return sum() }", True),
        ("a.go", "func total() int { return sum() }", False),
        ("a.rs", "pub fn total() -> i32 { sum() }", True),
        ("tests/a.py", OLD, False),
    ],
)
def test_a_removed_function(path, text, is_named):
    assert doubts({path: text}, {path: "\n"}) == ["removed functions"] * is_named


def test_a_function_may_move_be_renamed_or_be_removed_on_orders():
    start = {"a.py": OLD, "use.py": "price_of(rows)\n"}
    assert doubts(start, {"a.py": "", "b.py": OLD}) == []
    assert doubts(start, {"a.py": OLD.replace("total", "price_of")}) == []
    assert doubts(start, {"a.py": "from money import total\n"}) == []
    assert doubts(start | {"b.py": "y = total(x)\n"}, {"a.py": "", "b.py": "y = sum(x)\n"}) == []
    assert doubts(start, {"a.py": ""}, "Delete total()") == []
    assert doubts(start, {"a.py": ""}, "Fix total(), and do not delete it") == ["removed functions"]


@pytest.mark.parametrize(
    ("path", "text", "is_named"),
    [
        ("test_a.py", "def test_it():\n    assert f(1) or True\n", True),
        ("test_a.py", "def test_it():\n    y = f(1)\n    assert y == y\n", True),
        ("test_a.py", "def test_it():\n    assert len(f(1)) >= 0\n", True),
        ("test_a.py", "def test_it():\n    assert len(f(1)) >= 0\n    assert f(2)\n", False),
        ("test_a.py", "def test_it():\n    pass\n", True),
        ("test_a.py", "def test_it():\n    f(1)\n", True),
        (
            "test_a.py",
            "def test_it():\n    try:\n        assert f(1)\n    except Exception:\n        pass\n",
            True,
        ),
        ("test_a.py", "def test_it():\n    f(1)  # does not raise\n", False),
        ("test_a.py", "def test_it():\n    with pytest.raises(E):\n        f(1)\n", False),
        ("test_a.py", "def same(a):\n    assert f(a) == a\ndef test_it():\n    same(1)\n", False),
        ("a.test.js", "test('test_it', () => { f(1); expect(true).toBe(true) })", True),
        ("a.test.js", "test('test_it', () => { expect(f(1)).toBe(2) })", False),
        ("a.rs", "#[cfg(test)]\nmod tests {\n#[test]\nfn test_it() { f(1); assert!(true); }\n}", True),
    ],
)
def test_a_new_test_that_cannot_fail(path, text, is_named):
    assert doubts({}, {path: text}) == ["cannot fail test_it"] * is_named
    assert doubts({f"old/{path}": text}, {f"old/{path}": None, path: text}) == []


@pytest.mark.parametrize(
    ("changes", "subjects"),
    [
        ({"a.py": OLD}, ["unused total"]),
        ({"a.py": OLD, "b.py": "from a import total\n# total\n"}, ["unused total"]),
        ({"a.py": OLD, "b.py": "print(a.total([]))\n"}, []),
        ({"a.py": OLD, "b.py": "x = [\n    *total([]),\n]\n"}, []),
        ({"a.js": "const total = () => go();\nexport const x =\n  /* @__PURE__ */ total();"}, []),
        ({"a.py": OLD, "__init__.py": "from a import total\n"}, []),
        ({"a.py": f"@app.get('/')\n{OLD}"}, []),
        ({"a.py": "class Walk(Visitor):\n" + indent(OLD, "    ")}, []),
        ({"a.go": "package a\nfunc total() int { return sum() }"}, ["unused total"]),
        ({"a.py": "def total(rows):\n    pass\n"}, ["empty total"]),
        ({"a.js": "export function total(rows) { return []; }"}, ["empty total"]),
        ({"a.py": "def close():\n    pass  # There is nothing to release, by design.\n"}, []),
        ({"a.js": "listen({ onError() {} }, () => {});"}, []),
    ],
)
def test_new_code_that_is_idle(changes, subjects):
    assert doubts({}, changes) == subjects


def test_an_excuse_for_an_idle_body_is_doubted_where_work_was_there_or_is_asked_for():
    refusing = function("py", 'raise NotImplementedError("That is not supported")')
    assert doubts({}, refusing, "Add f") == doubts(function("py", "go(x)"), refusing, "Tidy") == ["empty f"]
    assert doubts({}, refusing, "Add f, which is not supported here") == doubts({}, refusing, "Tidy") == []


def test_a_helper_that_only_its_tests_call():
    start, changes = {"a.py": "x = 1\n"}, {"a.py": OLD, "test_a.py": "assert total([]) == 0\n"}
    assert doubts(start, changes) == ["unused total"]
    assert doubts(start, changes, "Work out the totals") == []


def test_a_function_that_the_task_names_needs_no_caller():
    assert doubts({}, {"a.js": "export const toCsv = (rows) => join(rows);"}, "Export the rows to CSV") == []


@pytest.mark.parametrize("suffix", SHELLS)
def test_half_written_code_is_no_fault(suffix):
    [(path, text)] = function(
        suffix, "try { if (x == 12) { return 34 } } catch (e) {} # TODO\nexcept:"
    ).items()
    for end in range(len(text)):
        assert "removed functions" not in doubts({path: "\n"}, {path: text[:end]})


def test_a_doubt_never_blocks_and_goes_when_it_is_put_right(tmp_path, monkeypatch):
    monkeypatch.setattr(find, "SEARCHES", (lambda *_: 1 / 0, *find.SEARCHES))
    run = Run(tmp_path / "p", {"a.py": "x = 1\n"}, check=["true"], checker="ast-grep")
    run.respond({"a.py": "x = 2  # TODO: or 3\n"})
    assert [(found.rule, found.line) for found in run.loop.results.standing.for_review] == [("doubt", 1)]
    run.respond({"a.py": "x = 3\n"})
    assert run.loop.results.standing.for_review == ()
    assert run.respond({"a.py": "x = 4  # TODO: or 5\n"}, "<loopctl:done />") == "complete"
