import pytest

from loopctl.errors import UsageError
from loopctl.settings.loading import load_settings
from tests.support.files import write


def test_flags_go_over_the_project_and_the_project_over_the_user(root, scratch_home):
    write(
        scratch_home,
        {"config/loopctl/config.toml": "max-iterations = 1\nstagnation-limit = 1\nmax-time = '1m'"},
    )
    write(root, {"pyproject.toml": "[tool.loopctl]\nmax_iterations = 2\nstagnation_limit = 2", "sub/a": ""})
    settings = load_settings(root, root / "sub", {"max_iterations": "3"})
    assert (settings.max_iterations, settings.stagnation_limit, settings.max_time) == (3, 2, 60)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, line_end, root):
    write(root, {".loopctl.toml": f"version = 1{line_end}check = 'echo é'{line_end}".encode(encoding)})
    assert load_settings(root, root, {}).check == ("echo é",)


def test_only_the_flag_for_a_test_command_turns_the_tests_on(root):
    write(root, {".loopctl.toml": "test-command = 'make test'"})
    assert not load_settings(root, root, {}).tests_pass
    assert load_settings(root, root, {"test_command": "make test"}).tests_pass


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("max-iteration = 3", "Did you mean max-iterations"),
        ("max-iterations = -1", "greater than or equal to 0"),
        ("max-iterations = true", "whole number"),
        ("max-time = 30", "such as 30s"),
        ("zero-errors = 'perhaps'", "boolean"),
        ("checker = ['pylint']", "choose from pyright"),
        ("schema = 'a.json'", "FILE=SCHEMA"),
        ("check = ['']", "not empty"),
        ("version = 2", "Upgrade"),
        ("\nmax-time = ", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named_with_its_file(text, words, root):
    write(root, {".loopctl.toml": text})
    with pytest.raises(UsageError, match=words) as raised:
        load_settings(root, root, {})
    assert ".loopctl.toml" in str(raised.value)
