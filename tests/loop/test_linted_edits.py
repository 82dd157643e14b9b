"""A linter beside a language server, in a loop."""

from tests.support.checkers import install_typescript, tsconfig
from tests.support.files import node_modules
from tests.support.sandbox import wait_for

# The real ESLint, which notes what it is given and is then held up for as long as a file says.
SETTINGS = """import { appendFileSync, existsSync } from "node:fs";
appendFileSync("../runs", process.argv.filter((word) => word.startsWith("./")).join(" ") + "\\n");
while (existsSync("../hold")) await new Promise((done) => setTimeout(done, 20));
export default [{ files: ["**/*.ts"], rules: { "no-debugger": "error" } }];
"""


def test_a_slow_linter_holds_up_no_type_error_and_lints_only_what_was_edited(box):
    box.commit({
        "eslint.config.mjs": SETTINGS, "tsconfig.json": tsconfig(), ".loopctl.toml": 'edit-timeout = "60s"\n',
        "a.ts": "export const a = 1;\n", "b.ts": "export const b = 2;\ndebugger;\n",
        "c.ts": "import './a';\n",
    })  # fmt: skip
    install_typescript(box.root, 7)
    (box.root / "node_modules/.bin").mkdir()
    (box.root / "node_modules/.bin/eslint").symlink_to(node_modules("eslint") / ".bin/eslint")
    box.start("--zero-errors")
    box.prompt()

    (box.base / "runs").unlink()
    (box.base / "hold").touch()
    told = box.edit({"a.ts": "export const a = 1 * {};\ndebugger;\n"}, tool="Edit")
    assert ("TS2363" in told, "no-debugger" in told) == (True, False)
    assert "Fixed (1)" in box.edit({"a.ts": "export const a = 1;\n\ndebugger;\n"}, tool="Edit")
    (box.base / "hold").unlink()
    assert "a.ts:3:1 no-debugger" in wait_for(lambda: box.edit({}, tool="Read"))
    assert (box.base / "runs").read_text().splitlines() == ["./a.ts", "./a.ts"]

    fixed = "export const b = 2;\n"
    assert "silences eslint" in box.edit({"b.ts": f"{fixed}debugger; // eslint-disable-line\n"}, tool="Edit")
    weaker = SETTINGS.replace('"error"', '"off"')
    assert "no longer fail on no-debugger" in box.edit({"eslint.config.mjs": weaker}, tool="Edit")
    box.write({"eslint.config.mjs": SETTINGS, "a.ts": "export const a = 1;\n", "b.ts": fixed})
    box.stop()
    assert box.ending() == ("complete", 1)
