import pytest

from loopctl.checks.suite.agents_file import named_test_commands
from tests.support.files import write


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Validation\n- Install: `npm ci`\n- Dev server: `npm run dev`\n- Tests: `npm test`", "npm test"),
        ("* **Test:** `./check.sh --all`", "./check.sh --all"),
        ("- Tests: `sh run.sh`", "sh run.sh"),
        ("- `make lint` - lint\n- `make verify` - run all tests", "make verify"),
        ("- Tests: go test ./... (takes a minute)", "go test ./..."),
        ("| Task | Command |\n|-|-|\n| Build | `make` |\n| Tests | `make ci` |", "make ci"),
        (
            "## Commands\n```sh\nuv sync\nuv run --extra dev pytest -q  # fast\n```",
            "uv run --extra dev pytest -q",
        ),
        ("```bash\n# Run the tests\nmake ci\n# Serve\nmake up\n```", "make ci"),
        ("## Testing\n```\npip install pytest\nmake ci\n```", "make ci"),
        ("Run the tests with:\n\n    make ci\n", "make ci"),
        ("```console\n$ cargo test \\\n  --all\nok\n```", "cargo test --all"),
        ("```sh\ncd api\nsource env/bin/activate\npytest\n```", "cd api && . env/bin/activate && pytest"),
        ("Run `make ci` to run the tests. It takes a minute.", "make ci"),
        ("To run the tests, use `make ci`.", "make ci"),
        ("Tests can be run with `make ci`.", "make ci"),
        ("The test command is `make ci`.", "make ci"),
        ("- `make ci`: runs the tests", "make ci"),
        ("We use `pytest`. Make sure `uv run pytest` passes.", "uv run pytest"),
        ("Before a commit, run `pnpm -r test`.", "pnpm -r test"),
        ("- `npm run test:watch`\n- `npm run test:e2e`\n- `npm run test:unit`", "npm run test:unit"),
        ("- A single test: `pytest tests/test_a.py`\n- All: `pytest -q`", "pytest -q"),
        ("- `pytest tests/test_a.py`\n- `pytest -k name`\n- `npx playwright test`", None),
        ("- Tests: `[test command]`\n- Typecheck: `[typecheck command]`", None),
        ("- Tests: `pytest <file>`\n- Tests: `TODO`\n- Tests: `echo none yet`", None),
        ("- Tests: `tests/`\n- Tests: `test_*.py`\n- Test framework: `vitest`", None),
        ("Never run `npm test`. We like `pytest`.", None),
        ("## Testing\n```python\nassert add(1, 2) == 3\n```", None),
        ("- Install: `pip install pytest`\n- Lint: `ruff check tests`", None),
    ],
)
def test_the_command_is_found_as_people_write_it(root, text, expected):
    write(root, {"check.sh": "", "app.py": ""})
    assert next(iter(named_test_commands(text, root)), None) == expected
