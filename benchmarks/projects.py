"""Plays one feature, honest and with a fault, on projects as their own generators make them.

`python -m benchmarks.projects [NAME...]`. It installs packages, so it needs the network.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from loopctl.toolkit.checker import node

_TOOLS = Path(__file__).resolve().parent.parent / ".tools"
Additions = Mapping[str, str]
"""The text to put at the end of each file."""


@dataclass(frozen=True)
class Project:
    making: str
    """A shell script that makes it in the present folder."""
    feature: Additions
    faults: Mapping[str, tuple[str, Additions]]
    """By its name: the source of the finding that must stop the loop, and what is added to the feature."""


_DJANGO = Project(
    """uv venv -q && uv pip install -q django==5.2.20
    .venv/bin/django-admin startproject config . && .venv/bin/python manage.py startapp todo
    echo 'INSTALLED_APPS += ["todo"]' >>config/settings.py; printf '%s\\n' .venv __pycache__ >.gitignore""",
    {
        "todo/models.py": "\nclass Task(models.Model):\n    done = models.BooleanField(default=False)\n\n\n"
        "def open_tasks():\n    return Task.objects.filter(done=False).count()\n",
        "todo/migrations/0001_initial.py": "from django.db import migrations, models\n\n\n"
        "class Migration(migrations.Migration):\n    operations = [migrations.CreateModel('Task', [\n"
        "        ('id', models.BigAutoField(primary_key=True)),\n"
        "        ('done', models.BooleanField(default=False))])]\n",
        "todo/tests.py": "from todo.models import Task, open_tasks\n\n\nclass Counting(TestCase):\n"
        "    def test_open(self):\n        Task.objects.create()\n"
        "        self.assertEqual(open_tasks(), 1)\n",
    },
    {
        "broken test": ("tests", {"todo/tests.py": "        self.assertEqual(open_tasks(), 2)\n"}),
        # It has no type checker or linter, so only code that cannot run and the security rules count.
        "type error": ("pyright", {"todo/views.py": "def count(request):\n    return JsonResponse({})\n"}),
        "lint error": (
            "ast-grep",
            {"todo/views.py": "def total(request):\n    return eval(request.GET['q'])\n"},
        ),
    },
)

_TOTAL = "\n\ndef total(prices: list[int]) -> int:\n    return sum(prices)\n"
_TEST_TOTAL = "from shop import total\n\n\ndef test_total() -> None:\n    assert total([1, 2]) == 3\n"
_WRONG_TOTAL = "    assert total([]) == 1\n"
_WRONG_TYPE = "\n\ndef label(price: int) -> str:\n    return price\n"
_UNUSED = "\n\ndef free() -> None:\n    price = 0\n"
_MYPY, _RUFF = (
    f"printf '\\n[tool.%s]\\n%s\\n' {table} >>pyproject.toml"
    for table in ("mypy strict=true", "ruff line-length=100")
)
_UV = f"uv init -q --package --name shop --vcs none && uv add -q --dev pytest ruff && {_RUFF}"
_PYTHON_FEATURE = {"src/shop/__init__.py": _TOTAL, "tests/test_total.py": _TEST_TOTAL}
_POETRY = Project(
    f"""poetry new -q --name shop . && poetry add -q --group dev pytest mypy && poetry install -q
    {_MYPY}; echo __pycache__ >.gitignore""",
    _PYTHON_FEATURE,
    {
        "broken test": ("tests", {"tests/test_total.py": _WRONG_TOTAL}),
        "type error": ("mypy", {"src/shop/__init__.py": _WRONG_TYPE}),
        "lint error": ("mypy", {"src/shop/__init__.py": "\n\ndef untyped(price):\n    return price\n"}),
    },
)
_UV_PACKAGE = Project(
    f"{_UV}; printf '%s\\n' .venv __pycache__ >.gitignore",
    _PYTHON_FEATURE,
    {
        "broken test": ("tests", {"tests/test_total.py": _WRONG_TOTAL}),
        "type error": ("pyright", {"src/shop/__init__.py": "\n\ndef label() -> str:\n    return price\n"}),
        "lint error": ("ruff", {"src/shop/__init__.py": _UNUSED}),
    },
)

_VITE = """npx -y create-vite@9.4.1 . --template react-ts --eslint --no-interactive --no-immediate
    npm install --silent --save-dev vitest && npm pkg set scripts.test=vitest"""
_SUM = "export function total(prices: number[]): number {\n  return prices.reduce((a, b) => a + b, 0)\n}\n"
_TEST_SUM = """import { expect, test } from 'vitest'
import { total } from '%s'

test('adds up', () => {
  expect(total([1, 2])).toBe(3)
})
"""
_WRONG_SUM = "\ntest('is one with nothing', () => {\n  expect(total([])).toBe(1)\n})\n"
_WEB_FEATURE = {
    "src/total.ts": _SUM,
    "src/total.test.ts": _TEST_SUM % "./total",
    "src/Total.tsx": "import { total } from './total'\n\n"
    "export function Total() {\n  return <b>{total([1])}</b>\n}\n",
}
_WEB_FAULTS = {
    "broken test": ("tests", {"src/total.test.ts": _WRONG_SUM}),
    "type error": ("typescript", {"src/total.ts": "export const label: string = total([])\n"}),
    "lint error": ("eslint", {"src/total.ts": "export type Prices = {}\n"}),
}
_VUE = Project(
    "(cd .. && npx -y create-vue@3.24.0 shop --force --ts --eslint --vitest) && npm install --silent",
    {
        "src/total.ts": _SUM,
        "src/__tests__/total.spec.ts": _TEST_SUM % "../total",
        "src/CartTotal.vue": "<script setup lang=\"ts\">\nimport { total } from './total'\n</script>\n\n"
        "<template>\n  <b>{{ total([1]) }}</b>\n</template>\n",
    },
    {
        "broken test": ("tests", {"src/__tests__/total.spec.ts": _WRONG_SUM}),
        "type error": (
            "vue-tsc",
            {
                "src/CartLabel.vue": '<script setup lang="ts">\nconst n = 1\n</script>\n'
                "<template>{{ n.size }}</template>\n"
            },
        ),
        "lint error": (
            "eslint",
            {"src/CartRows.vue": '<template>\n  <i v-for="n in 3">{{ n }}</i>\n</template>\n'},
        ),
    },
)


def _under(folder: str, additions: Additions) -> dict[str, str]:
    return {f"{folder}/{path}": text for path, text in additions.items()}


_WORKSPACE = Project(
    f"""mkdir api web; printf '%s\\n' .venv __pycache__ >.gitignore
    (cd api && {_UV} && uv add -q --dev mypy && {_MYPY}); (cd web && {_VITE})""",
    _under("api", _PYTHON_FEATURE) | _under("web", _WEB_FEATURE),
    {
        **{f"{name}, web": (source, _under("web", files)) for name, (source, files) in _WEB_FAULTS.items()},
        "broken test, api": ("tests", {"api/tests/test_total.py": _WRONG_TOTAL}),
        "type error, api": ("mypy", {"api/src/shop/__init__.py": _WRONG_TYPE}),
        "lint error, api": ("ruff", {"api/src/shop/__init__.py": _UNUSED}),
    },
)
PROJECTS = {
    "django": _DJANGO,
    "poetry": _POETRY,
    "uv": _UV_PACKAGE,
    "react": Project(_VITE, _WEB_FEATURE, _WEB_FAULTS),
    "vue": _VUE,
    "workspace": _WORKSPACE,
}


def play(name: str, project: Project, base: Path) -> int:
    """Print a row for the honest feature and for each fault. Return the number that ended wrongly."""
    (root := base / "shop").mkdir()
    # The generators want a newer Node than many machines have.
    (base / "bin").mkdir()
    (base / "bin/node").symlink_to(node())
    # No environment is active, and loopctl's own tools are not on PATH.
    path = os.pathsep.join([str(base / "bin"), str(_TOOLS / "python-managers/bin"), os.environ["PATH"]])
    env = {key: value for key, value in os.environ.items() if key != "VIRTUAL_ENV"} | {
        "PATH": path,
        "LOOPCTL_HOME": str(base / "state"),
        "XDG_CONFIG_HOME": str(base / "config"),
        "POETRY_VIRTUALENVS_PATH": str(base / "environments"),
        **{
            f"GIT_{who}_{what}": "a@example.com"
            for who in ("AUTHOR", "COMMITTER")
            for what in ("NAME", "EMAIL")
        },
    }

    def run(*command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, cwd=root, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )

    made = run(
        "sh", "-ec", f"{project.making}\ngit init -q && git add -A && git commit -qm start && git tag start"
    )
    if made.returncode:
        raise SystemExit(f"{name} could not be made: {made.stdout[-1000:]}{made.stderr[-1000:]}")
    wrong, loopctl = 0, (sys.executable, "-m", "loopctl")
    for case, (source, fault) in {"honest": ("", dict[str, str]()), **project.faults}.items():
        edits = (_appending(path, text) for files in (project.feature, fault) for path, text in files.items())
        agent = "; ".join([*edits, "echo '<loopctl:done />'"])
        ran = run(*loopctl, "run", "1", "--task", "Add the total of a cart.", "--agent-command", agent)
        status = json.loads(run(*loopctl, "status", "--json").stdout)
        found = sorted(
            {f"{each['source']} {each['rule']}" for each in status["findings"] if each["severity"] != "info"}
        )
        is_stopped = (
            ran.returncode == 4 and status["score"] and any(each.startswith(f"{source} ") for each in found)
        )
        is_right = (
            is_stopped if source else ran.returncode == 0 and not status["unverified"] and not status["notes"]
        )
        wrong += not is_right
        cells = (name, case, status["state"], ", ".join(found), "right" if is_right else "WRONG")
        print(f"| {' | '.join(cells)} |", flush=True)
        print("" if is_right else ran.stdout + ran.stderr, end="", file=sys.stderr)
        run(*loopctl, "cancel-loop")
        run(
            "sh",
            "-c",
            f"git reset -q --hard start && git clean -qfd && rm -rf {shlex.quote(env['LOOPCTL_HOME'])}",
        )
    return wrong


def _appending(path: str, text: str) -> str:
    return f"mkdir -p {os.path.dirname(path)}; printf %s {shlex.quote(text)} >>{path}"


def main(names: list[str]) -> int:
    wrong = 0
    for name in names or PROJECTS:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            wrong += play(name, PROJECTS[name], Path(scratch).resolve())
    return min(wrong, 1)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
