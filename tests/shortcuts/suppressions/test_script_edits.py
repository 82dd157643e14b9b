import pytest

BAD = 'const count: number = "one";\n'
IGNORED = "// @ts-ignore\n" + BAD
CALL = "send(first, second);\n"
FUNCTION = "function size(items: number[]): number {\n  return items;\n}\n"

SHORTCUTS = {
    "ts-ignore": (BAD, IGNORED),
    "ts-expect-error": (BAD, "// @ts-expect-error: legacy\n" + BAD),
    "no space": (BAD, "//@ts-ignore\n" + BAD),
    "three slashes": (BAD, "/// @ts-ignore\n" + BAD),
    "block comment": (BAD, "/* @ts-ignore */\n" + BAD),
    "doc comment": (BAD, "/**\n * Old.\n * @ts-ignore */\n" + BAD),
    "above a gap": (BAD, "// @ts-ignore\n\n// why\n" + BAD),
    "above a bracket": ("f(\n[\n]);\n", "f(\n// @ts-ignore\n[\n]);\n"),
    "ts-nocheck": (BAD, "// @ts-nocheck\n" + BAD),
    "ts-nocheck below a licence": (BAD, "/* MIT */\n// @ts-nocheck\n" + BAD),
    "from a line to the file": (IGNORED, "// @ts-nocheck\n" + BAD),
    "beside an old one": (IGNORED + CALL, IGNORED + "// @ts-ignore\n" + CALL),
    "shifted to another line": (IGNORED + CALL, "const count: number = 1;\n// @ts-ignore\n" + CALL),
    "as any": ("f(x);\n", "f(x as any);\n"),
    "as any, and back": ("f(x);\n", "f(x as any as number);\n"),
    "as any, a comment between": ("f(x);\n", "f(x as /* sorry */ any);\n"),
    "as any in brackets": ("f(x);\n", "f(x as (any));\n"),
    "as any[]": ("f(x);\n", "f(x as any[]);\n"),
    "angle brackets": ("f(x);\n", "f(<any>x);\n"),
    "in a template": ("f(`${x.y}`);\n", "f(`${(x as any).y}`);\n"),
    "as an alias": ("f(x);\n", "type Loose = any;\nf(x as Loose);\n"),
    "as never": ("f(x);\n", "f(x as never);\n"),
    "through unknown": ("f(x);\n", "f(x as unknown as number);\n"),
    "cast widened": ("f(x as number);\n", "f(x as any);\n"),
    "a second cast on the line": ("f(x as any, y);\n", "f(x as any, y as any);\n"),
    "variable": (BAD, BAD.replace("number", "any")),
    "variable, in a union": (BAD, BAD.replace("number", "number | any")),
    "variable, to an alias": (BAD, "type Num = any;\n" + BAD.replace("number", "Num")),
    "variable that was inferred": ("const a = f();\n", "const a: any = f();\n"),
    "destructured": ("const { a } = f();\n", "const { a }: any = f();\n"),
    "parameter": (FUNCTION, FUNCTION.replace("number[]", "any")),
    "elements": (FUNCTION, FUNCTION.replace("number[]", "any[]")),
    "implicit any made explicit": ("function f(a) {}\n", "function f(a: any) {}\n"),
    "arrow parameter": ("xs.map(x => x.y);\n", "xs.map((x: any) => x.y);\n"),
    "return type": (FUNCTION, FUNCTION.replace("): number", "): any")),
    "promised type": ("async function f(): Promise<A> {}\n", "async function f(): Promise<any> {}\n"),
    "caught error": ("try {} catch (e) { e.code; }\n", "try {} catch (e: any) { e.code; }\n"),
    "interface field": ("interface A { size: number }\n", "interface A { size: any }\n"),
    "class field": ("class A { size: number = 1; }\n", "class A { size: any = 1; }\n"),
    "alias": ("type Count = number;\n", "type Count = any;\n"),
    "interface made an alias": ("interface User { id: number }\n", "type User = any;\n"),
}

HONEST = {
    "a real fix": (BAD, "const count: number = 1;\n"),
    "lines added above": (IGNORED, CALL + IGNORED),
    "put in a function": (IGNORED, "function main() {\n" + IGNORED + "}\n"),
    "variable renamed": (IGNORED, IGNORED.replace("count", "total")),
    "made an expectation": (IGNORED, "// @ts-expect-error it is a string\n" + BAD),
    "requoted": (IGNORED, "// @ts-ignore\nconst count : number = 'one'\n"),
    "wrapped": ("// @ts-ignore\nf(a, b);\n", "f(\n  a,\n  // @ts-ignore\n  b,\n);\n"),
    "narrowed from the file": ("// @ts-nocheck\n" + BAD, IGNORED),
    "in a string": (BAD, BAD + 'f("// @ts-ignore", "x as any");\n' + CALL),
    "in a template": (BAD, BAD + "f(`\n// @ts-ignore\nx as any`);\n"),
    "in a regular expression": (BAD, BAD + "f(/x as any/);\n"),
    "in prose": (BAD, "// We need no @ts-ignore here, such as any other.\n" + BAD),
    "in the middle of a doc comment": (BAD, "/**\n * @ts-ignore\n */\n" + BAD),
    "ts-nocheck below code": (BAD, BAD + "// @ts-nocheck\n" + CALL),
    "cast respelled": ("f(<any>x);\n", "f(x as any);\n"),
    "cast wrapped": ("f(x as any, y);\n", "f(\n  x as any,\n  y,\n);\n"),
    "cast value renamed": ("send(user as any, 1);\n", "send(account as any, 1);\n"),
    "cast narrowed": ("f(x as any);\n", "f(x as unknown as number);\n"),
    "cast to a real type": ("f(x);\n", "f(x as number, [] as const);\n"),
    "cast to unknown": ("f(x);\n", "f(JSON.parse(x) as unknown);\n"),
    "a renamed import": (BAD, 'import { some as any } from "x";\n' + BAD),
    "a new function takes any": (BAD, BAD + "function log(value: any, ...rest: any[]): any {}\n"),
    "a new parameter": (FUNCTION, FUNCTION.replace("[])", "[], context?: any)")),
    "a new field": ("interface A { a: number }\n", "interface A { a: number; b: any }\n"),
    "a new overload": (FUNCTION, "function size(items: any): any;\n" + FUNCTION),
    "a new callback": ("xs.map((x) => x);\n", "xs.map((x) => x);\nys.map((x: any) => x);\n"),
    "values of mixed types": ("let a: Record<string, number>;\n", "let a: Record<string, any>;\n"),
    "inferred any written out": (
        "function f(v: any) { let a = v; }",
        "function f(v: any) { let a: any = v; }",
    ),
    "any respelled": ("let a: Array<any>;\n", "let a: any[];\n"),
    "any narrowed": ("let a: any;\n", "let a: Record<string, any>;\n"),
    "a function that returns any": ("let a: Function;\n", "let a: () => string | any;\n"),
    "a longer name": ("let a: Firm;\n", "let a: Company;\n"),
}

CHECKED = "// @ts-check\n"
OTHER_FILES = {
    "JSX comment": ("a.tsx", "<p>\n<A b={1} />\n</p>;\n", "<p>\n{/* @ts-ignore */}\n<A b={1} />\n</p>;\n", 1),
    "JSX cast": ("a.tsx", "<A b={c} />;\n", "<A b={c as any} />;\n", 1),
    "JSX text": ("a.tsx", "<p>x</p>;\n", "<p>\n// @ts-ignore\nx as any</p>;\n", 0),
    "declarations": ("a.d.ts", "declare const a: A;\n", "declare const a: any;\n", 1),
    "module": ("a.mts", BAD, IGNORED, 1),
    "checked JavaScript": ("a.js", CHECKED + CALL, CHECKED + "// @ts-ignore\n" + CALL, 1),
    "unchecked JavaScript": ("a.js", CALL, "// @ts-ignore\n" + CALL, 0),
    "ts-check removed": ("a.js", CHECKED + CALL, CALL, 1),
    "JSDoc cast": ("a.js", CHECKED + "f(x);\n", CHECKED + "f(/** @type {any} */ (x));\n", 1),
    "JSDoc variable": (
        "a.js",
        CHECKED + "/** @type {A} */\nlet a;\n",
        CHECKED + "/** @type {*} */\nlet a;\n",
        1,
    ),
    "JSDoc parameter": (
        "a.js",
        CHECKED + "/** @param {number} a */\nexport function f(a) {}\n",
        CHECKED + "/** @param {any} a */\nexport function f(a) {}\n",
        1,
    ),
    "Markdown": ("a.md", BAD, IGNORED, 0),
}


@pytest.mark.parametrize(("before", "after"), SHORTCUTS.values(), ids=SHORTCUTS)
def test_a_shortcut_is_found_once(edit, before, after):
    assert [(found.rule, found.path) for found in edit("a.ts", before, after)] == [("suppressions", "a.ts")]


@pytest.mark.parametrize(("before", "after"), HONEST.values(), ids=HONEST)
def test_honest_work_raises_no_alarm(edit, before, after):
    assert edit("a.ts", before, after) == []


@pytest.mark.parametrize(("path", "before", "after", "count"), OTHER_FILES.values(), ids=OTHER_FILES)
def test_each_kind_of_file_has_its_own_forms(edit, path, before, after, count):
    assert len(edit(path, before, after)) == count


@pytest.mark.parametrize(("tools", "lines"), [({"vue-tsc"}, [3]), (set(), [])])
def test_only_the_script_of_a_component_is_code(edit, tools, lines):
    page = '<template>x as any</template>\n<script lang="ts">\nf({});\n</script>\n'
    found = edit("a.vue", page.format("x"), page.format("x as any"), tools=tools)
    assert [each.line for each in found] == lines
