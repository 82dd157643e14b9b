import json
import random
import subprocess
import sys

import psutil
import pytest

from loopctl.checks.cold import measure_cold
from tests.support.checkers import places, pyright_says
from tests.support.files import git, write

pytestmark = pytest.mark.full

BAD = 'count: int = "one"\n'
USES_SIZE = "from {} import size\n\nn: int = size\n"


@pytest.fixture
def checks(root, scope_of, warm_checks):
    return lambda **fields: warm_checks(scope_of(root, checkers=("pyright",), **fields))


def paths(checks):
    return sorted(path for path, _, _ in places(checks.measure(), "pyright"))


def test_sources_as_people_save_them(root, checks, cold_runs):
    write(root, {
        "crlf.py": b"\r\n\r\n" + BAD.encode().replace(b"\n", b"\r\n"),
        "bom.py": b"\xef\xbb\xbf" + BAD.encode(),
        "latin.py": b"# caf\xe9\n" + BAD.encode(),
        "my f\u00f6lder/na\u00efve #1 100%.py": BAD,
    })  # fmt: skip

    found = places(checks().measure(), "pyright")

    assert found == pyright_says(root)
    assert len(found) == 4
    assert not cold_runs


def test_a_file_outside_the_settings_is_not_reported_but_its_changes_count(root, checks, cold_runs):
    settings = json.dumps({"include": ["app"], "exclude": ["app/old_*.py"]})
    write(root, {"pyrightconfig.json": settings, "app/main.py": USES_SIZE.format("lib"), "app/old_a.py": BAD})
    write(root, {"lib.py": "import nowhere\nsize = 1\n"})
    warm = checks()
    assert paths(warm) == []

    write(root, {"lib.py": "import nowhere\nsize = ''\n"})

    assert paths(warm) == ["app/main.py"]
    assert not cold_runs


def test_an_ignored_file_is_not_reported_but_its_changes_count(root, checks, cold_runs):
    git(root, "init", "-q")
    write(
        root, {".gitignore": "made.py\n", "app.py": USES_SIZE.format("made"), "made.py": BAD + "size = 1\n"}
    )
    warm = checks()
    assert paths(warm) == []

    write(root, {"made.py": BAD + "size = ''\n"})

    assert paths(warm) == ["app.py"]
    assert not cold_runs


def test_the_projects_environment_is_used_and_watched(root, checks, cold_runs):
    write(root, {"app.py": USES_SIZE.format("vendor"), "other.py": "import pytest\n"})
    warm = checks()
    assert paths(warm) == ["app.py"]

    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / ".venv"], check=True)
    assert paths(warm) == ["app.py", "other.py"]

    packages = next(root.glob(".venv/lib/*/site-packages"))
    write(packages, {"vendor/__init__.py": "size = 1\n"})
    assert paths(warm) == ["other.py"]

    write(packages, {"vendor/__init__.py": "size = 'edited in place'\n"})
    assert paths(warm) == ["app.py", "other.py"]
    assert not cold_runs


def test_a_subfolder_gets_the_settings_above_it(root, checks, cold_runs):
    write(root, {"pyproject.toml": '[tool.pyright]\nextends = "base.json"\n', "a/m.py": BAD, "b/m.py": BAD})
    write(root, {"base.json": '{\n// comment\n"reportAssignmentType": "warning",\n}'})

    [outcome] = checks(folder="a").measure()

    assert [(f.path, f.kind) for f in outcome.findings] == [("a/m.py", "warning")]
    assert not cold_runs


@pytest.mark.quick("toolkit")
def test_a_src_layout_resolves_as_on_the_command_line(root, checks):
    write(root, {"src/pkg/__init__.py": "size = ''\n", "tests/use.py": USES_SIZE.format("pkg")})
    assert places(checks().measure(), "pyright") == {("tests/use.py", 3, "reportAssignmentType"): 1}


def test_a_linked_folder_gives_the_commands_findings(root, checks):
    write(root, {"real/m.py": BAD})
    (root / "alias").symlink_to("real")
    (root / "real/loop").symlink_to("..")
    assert paths(checks()) == ["real/m.py"]


def test_only_a_syntax_error_makes_a_file_blind(root, scope_of, checks):
    write(root, {"broken.py": "def (:\n", "bad.py": BAD, "odd.py": "return 1\n"})
    for [outcome] in (checks().measure(), measure_cold(scope_of(root, checkers=("pyright",)), 60)):
        assert outcome.blind == ("broken.py",)


@pytest.mark.parametrize(("name", "text"), [("pyrightconfig.json", "{nope"), ("pyproject.toml", "[tool")])
def test_broken_settings_are_never_clean(name, text, root, checks):
    write(root, {"m.py": "x = 1\n", name: text})
    [outcome] = checks().measure()
    assert outcome.status == "unavailable"
    assert name in outcome.reason


def test_a_killed_server_costs_no_verdict(root, checks):
    write(root, {"m.py": "x = 1\n"})
    before = set(psutil.Process().children())
    warm = checks()
    assert paths(warm) == []
    [server] = set(psutil.Process().children()) - before
    server.kill()

    write(root, {"m.py": BAD})

    assert paths(warm) == ["m.py"]


def test_the_last_file_can_go_and_come_back(root, checks):
    write(root, {"m.py": BAD})
    warm = checks(required=("pyright",))
    assert paths(warm) == ["m.py"]
    write(root, {"m.py": None})
    assert paths(warm) == []
    write(root, {"n.py": BAD})
    assert paths(warm) == ["n.py"]


def test_rapid_changes_never_give_a_stale_answer(root, checks, cold_runs):
    rng = random.Random(1)
    write(root, {"app.py": USES_SIZE.format("lib")})
    warm = checks()
    rules = {None: ["reportMissingImports"], "size = 11\n": [], "size = ''\n": ["reportAssignmentType"]}
    for _ in range(25):
        text = rng.choice([text for text in rules if text or (root / "lib.py").exists()])
        write(root, {"lib.py": text})
        assert [rule for _, _, rule in places(warm.measure(), "pyright")] == rules[text]
    assert not cold_runs
