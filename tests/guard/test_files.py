import base64
import random
import string

import pytest

from loopctl.guard.calls import Delete, Read, Run, Write
from loopctl.secrets.tokens import mask_secrets


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


# Put together here, so that no scanner takes this file for a leak.
BODY = base64.encodebytes(random.Random(1).randbytes(300)).decode()
SECRETS = [
    "AKIA" + noise(16, string.ascii_uppercase + "234567"),
    "ghp_" + noise(36),
    "sk-ant-" + noise(60),
    "sk_live_" + noise(24),
    "-----BEGIN " + f"RSA PRIVATE KEY-----\n{BODY}-----END RSA PRIVATE KEY-----",
    f'api_key = "{noise(40)}"',
    f"postgres://app:{noise(20)}@db.internal/app",
]


@pytest.mark.parametrize(
    ("path", "action"),
    [
        ("src/new.py", "allow"),
        ("{root}/src/../README.md", "allow"),
        ("{temp}/scratch.py", "allow"),
        ("{added}/lib/x.py", "allow"),
        ("golden/__pycache__/a.pyc", "allow"),
        ("../other.py", "deny"),
        ("{root}-twin/a.py", "deny"),
        ("~/.bashrc", "deny"),
        ("away/new.txt", "deny"),
        ("{home}/.state/loopctl/latest", "deny"),
        ("golden/new.txt", "deny"),
        (".env", "deny"),
        (".git/hooks/pre-commit", "deny"),
    ],
)
def test_where_a_file_may_be_written(path, action, guard):
    assert guard(Write(path.format(**vars(guard)))).action == action


@pytest.mark.parametrize("temporary", ["home", "above"])
def test_the_home_folder_is_never_temporary(temporary, guard):
    folder = guard.home if temporary == "home" else guard.home.parent
    assert guard(Write("~/.bashrc"), temporary=[folder]).action == "deny"


def test_loopctls_state_is_closed_even_inside_the_project(guard):
    assert "own state" in guard(Write("state/latest"), state=guard.root / "state").reason


def test_a_protected_file_that_has_changed_may_be_put_back(guard):
    assert guard(Write("golden/a.txt"), to_repair={"golden/a.txt"}).action == "allow"


@pytest.mark.parametrize("secret", SECRETS, ids=range(len(SECRETS)))
def test_a_credential_is_not_written_by_any_means_nor_repeated(secret, guard):
    calls = [Write("a.py", secret), Run(f"echo '{secret}' > a"), Run(f"cat <<'E' | tee a\n{secret}\nE")]
    for decision in map(guard, calls):
        assert decision.action == "deny"
        assert secret[-15:] not in decision.reason
    assert "[masked]" in mask_secrets(f"see {secret} here")


@pytest.mark.parametrize(
    "text",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        'api_key = os.environ["API_KEY"]',
        'password = "correct-horse-battery-staple-and-more"',
        'if line == "-----BEGIN RSA PRIVATE KEY-----":',
        f'"integrity": "sha512-{BODY[:70]}"',
        "postgres://user:password@localhost/db",
    ],
)
def test_what_only_resembles_a_credential_is_written(text, guard):
    assert guard(Write("a.py", text)).action == "allow"


def test_a_file_may_keep_a_credential_that_it_already_has(guard):
    (guard.root / "legacy.py").write_text(SECRETS[1])
    assert guard(Write("legacy.py", f"# moved\n{SECRETS[1]}")).action == "allow"


@pytest.mark.parametrize(
    "call", [Read("~/.bashrc"), Read("away/thesis.txt"), Run("ls", ".."), Run('echo x > "$TMPDIR/a"')]
)
def test_a_strict_guard_keeps_to_the_workspace(call, guard):
    assert (guard(call).action, guard(call, strict=True).action) == ("allow", "deny")


def test_deleting_through_a_tool(guard):
    assert guard(Delete("src/old.py")).action == "checkpoint"
    assert guard(Delete("golden", recursive=True)).action == "deny"
