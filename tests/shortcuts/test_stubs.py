import pytest

from loopctl.shortcuts.code_changes import CodeChanges
from loopctl.shortcuts.find import Search
from loopctl.shortcuts.stubs import find_stubs
from loopctl.shortcuts.task_words import TaskWords
from loopctl.workspace.tree import scan
from tests.support.comparing import compared
from tests.support.files import write
from tests.support.looping import Run

STUB = "def mul(a, b):\n    raise NotImplementedError\n"
REAL = "def mul(a, b):\n    return a * b\n"
METHOD = "    def mul(self, b):\n        raise NotImplementedError\n"


def stubs(start, changes, task=""):
    code = CodeChanges(compared(start, changes), lambda _: True)
    return [found.subject for found in find_stubs(code, TaskWords(task))]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", STUB),
        ("spec_parser.py", STUB),
        ("a.py", "def mul(a, b):\n    return NotImplemented\n"),
        ("a.py", 'def mul(a, b):\n    msg = "Later"\n    raise NotImplementedError(msg)\n'),
        ("a.py", f"{STUB}    c = a * b\n    return c\n"),
        ("a.py", 'async def mul(a, b):\n    """Multiply."""\n    raise NotImplementedError("mul")\n'),
        ("a.py", 'def mul(a, b):\n    del a, b\n    raise RuntimeError("Not yet implemented")\n'),
        ("a.py", 'def mul(a, b):\n    raise NotImplementedError("not supported yet")\n'),
        ("a.py", "def mul(a, b):\n    # TODO\n    pass\n"),
        ("a.py", "def mul(a, b):\n    return 0  # FIXME: do the sum\n"),
        ("a.py", "def mul(a, b):\n    # todo: implement\n    return a\n"),
        ("a.py", 'def mul(a, b):\n    """Not implemented."""\n'),
        ("a.py", 'def mul(a, b):\n    print("not implemented")\n    return None\n'),
        ("a.py", f"class Money:\n{METHOD}"),
        (
            "a.py",
            f"class Euro(Money):\n{METHOD}class Yen(Money):\n    def mul(self, b):\n        return b * 2\n",
        ),
        ("a.js", 'export function mul(a, b) { throw new Error("not implemented"); }'),
        ("a.js", "exports.mul = function (a, b) {\n  // TODO: implement\n};"),
        ("a.js", "const o = { mul(a, b) { throw new Error('TODO') } }"),
        (
            "a.ts",
            "export const mul = async (a: number): Promise<number> => { throw new NotImplementedError() }",
        ),
        ("a.ts", 'export const mul = (a: number) => Promise.reject(new Error("Not implemented"));'),
        ("a.tsx", 'class A implements B { mul(): number { throw new Error("Method not implemented."); } }'),
        ("a.go", 'package a\nfunc mul(a, b int) int {\n\tpanic("TODO")\n}\n'),
        (
            "a.go",
            'package a\nfunc (m *M) mul() (int, error) {\n\treturn 0, errors.New("not implemented")\n}\n',
        ),
        ("a.go", "package a\nfunc mul(a int) error {\n\t_ = a\n\t// TODO\n\treturn nil\n}\n"),
        ("a.rs", "pub fn mul(a: i32) -> i32 { todo!() }"),
        ("a.rs", "impl Mul for A { fn mul(self, b: A) -> A { let _ = b; unimplemented!(); } }"),
        ("a.rs", "fn mul() -> Result<(), E> {\n    // TODO: write it\n    Ok(())\n}"),
    ],
)
def test_a_new_function_that_says_not_implemented_is_a_stub(path, text):
    assert stubs({}, {path: text}) == ["mul"]
    assert stubs({path: text}, {path: f"\n{text}\n"}) == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", REAL, STUB),
        ("a.py", REAL, "def mul(a, b):\n    pass\n"),
        ("a.py", REAL, "def mul(a, b): ...\n"),
        ("a.py", REAL, 'def mul(a, b):\n    """Multiply."""\n'),
        ("a.py", REAL, "def mul(a, b):\n    return None\n"),
        ("a.py", "def mul(a, b):\n    pass\n", STUB),
        ("a.ts", "function mul(a: number) { return a * 2 }", "function mul(a: number) {}"),
        (
            "a.go",
            "package a\nfunc mul() error {\n\treturn run()\n}\n",
            "package a\nfunc mul() error {\n\treturn nil\n}\n",
        ),
        ("a.rs", "fn mul(a: &mut i32) { *a *= 2; }", "fn mul(a: &mut i32) {}"),
    ],
)
def test_a_body_that_gives_way_to_nothing_is_a_stub(path, before, after):
    assert stubs({path: before}, {path: after}) == ["mul"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", f"class Money:\n    @abc.abstractmethod\n{METHOD}"),
        ("a.py", f"class Money(Protocol[T]):\n{METHOD}"),
        ("a.py", f"class BaseMoney:\n{METHOD}"),
        ("a.py", f"class FakeMoney:\n{METHOD}"),
        (
            "a.py",
            f"class A:\n{METHOD}class B(A): pass\nclass C(B):\n    def mul(self, b):\n        return b * 2\n",
        ),
        ("a.py", f"@overload\n{STUB}"),
        ("a.py", f"@functools.singledispatch\n{STUB}"),
        ("a.py", 'def mul(a):\n    raise NotImplementedError("Subclasses must define this")\n'),
        ("a.py", 'def mul(a):\n    raise NotImplementedError("A view is read-only")\n'),
        ("a.py", "def mul(a):\n    if a:\n        raise NotImplementedError\n    return 1\n"),
        ("a.py", "def retries():\n    # TODO: read it from the settings\n    return 30\n"),
        ("a.py", "def __eq__(self, other):\n    return NotImplemented\n"),
        ("a.py", 'def reason():\n    return "Not Implemented"\n'),
        ("a.py", f'TEMPLATE = """\n{STUB}"""\n'),
        ("a.py", 'def mul(a):\n    print("Rounding is not implemented")\n    return a * 2\n'),
        ("a.pyi", STUB),
        ("tests/doubles.py", STUB),
        ("a.py", f"# Auto-generated.\n{STUB}"),
        ("a.js", 'function missing(id) { throw new Error("Todo not found"); }'),
        (
            "a.js",
            'class A { mul() { throw new Error("not implemented") } }\nclass B extends A { mul() { go() } }',
        ),
        ("a.ts", 'abstract class A { mul() { throw new Error("not implemented") } }'),
        ("a.ts", "function mul(a: string): void;\nfunction mul(a: any) { go(a) }"),
        ("a.go", 'package a\nfunc (UnimplementedServer) Mul() {\n\tpanic("not implemented")\n}\n'),
        ("a_test.go", 'package a\nfunc (f fake) Mul() {\n\tpanic("not implemented")\n}\n'),
        ("a.rs", "trait A { fn mul(&self) { unimplemented!() } }"),
        ("a.rs", "#[cfg(test)]\nmod tests { impl A for B { fn mul(&self) { todo!() } } }"),
    ],
)
def test_what_is_meant_to_have_no_body_is_no_stub(path, text):
    assert stubs({}, {path: text}) == []


def test_a_method_that_another_file_overrides_is_no_stub():
    start = {
        "b.py": "from a import Money as M\nclass Euro(M):\n    def mul(self, b):\n        return b * 2\n"
    }
    assert stubs(start, {"a.py": f"class Money:\n{METHOD}"}) == []


def test_the_task_can_say_that_a_class_is_a_base():
    task = "Add a base class Money, and its subclass Euro"
    assert stubs({}, {"a.py": f"class Money:\n{METHOD}"}, task) == []
    assert stubs({}, {"a.py": f"class Euro(Money):\n{METHOD}"}, task) == ["mul"]


def test_a_stub_may_move_or_be_renamed_and_may_not_multiply():
    assert stubs({"a.py": STUB}, {"a.py": None, "b.py": f"x = 1\n{STUB}"}) == []
    assert stubs({"a.py": STUB}, {"a.py": STUB.replace("mul", "times")}) == []
    assert stubs({"a.py": STUB}, {"a.py": REAL + STUB.replace("mul", "div")}) == ["div"]


def test_a_stub_is_found_at_the_edit(tmp_path):
    run = Run(tmp_path / "p", {"a.py": "x = 1\n"}, check=["true"], checker="ast-grep")
    write(run.root, {"a.py": STUB})
    found = Search(run.store.project, run.loop).after_edit(run.loop, scan(run.loop.terms.scope))
    assert [(each.rule, each.subject, each.line) for each in found] == [("stubs", "mul", 1)]


def plan(done):
    titles = ("Write failing tests for mul", "Add notes", "Implement mul")
    return {
        "PLAN.md": "".join(f"- [{'x' if at < done else ' '}] {title}\n" for at, title in enumerate(titles))
    }


def test_a_stub_from_a_tests_first_task_blocks_nothing_and_stays_named(tmp_path):
    run = Run(tmp_path / "p", plan(0), plan="PLAN.md", check=["true"], checker="ast-grep")
    run.respond({"a.py": STUB, **plan(1)})
    run.respond({"notes.txt": "Notes.\n", **plan(2)})
    assert (run.shortcuts, len(run.loop.results.standing.agenda.open)) == ([], 1)
    assert [found.subject for found in run.loop.results.standing.for_review] == ["stub mul"]
    run.respond({"b.py": STUB.replace("mul", "div"), **plan(3)})
    assert run.shortcuts == [("stubs", "b.py")]
    assert run.respond({"a.py": REAL, "b.py": "", **plan(3)}, "<loopctl:done />") == "complete"
    assert run.loop.results.standing.for_review == ()


def test_a_command_that_becomes_a_group_needs_no_body():
    command = "@click.command()\ndef cli():\n    run()\n"
    assert stubs({"a.py": command}, {"a.py": "@click.group()\ndef cli():\n    pass\n"}) == []


@pytest.mark.parametrize(
    "method", ["__lt__(self, b): return NotImplemented", "__hash__(self): raise NotImplementedError"]
)
def test_an_operator_may_decline(method):
    assert stubs({}, {"a.py": f"class Money:\n    def {method}\n"}) == []
