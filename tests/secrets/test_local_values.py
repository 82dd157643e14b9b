"""Which values of a project's credential files are secret, and which names mark a password."""

import os
from urllib.parse import quote

import pytest

from loopctl.secrets import local
from loopctl.secrets.local import learn_secrets, local_secrets, refresh_secrets
from loopctl.secrets.tokens import find_secrets, mask_secrets
from tests.support.files import write
from tests.support.hostile import KEY_LINES, private_key
from tests.support.passwords import made_up_password

VALUE = made_up_password("value")


@pytest.fixture(autouse=True)
def nothing_learned(monkeypatch):
    monkeypatch.setattr(local, "_known", set())
    monkeypatch.setattr(local, "_projects", set())


@pytest.mark.parametrize(
    ("name", "form"),
    [
        *((".env", f"{name}={{}}\n") for name in ("SMTP_PASS", "PGPASSWORD", "DB_PWD", "SECRET_KEY_BASE")),
        *((".env", f"{name}={{}}\n") for name in ("STRIPE_KEY", "API_KEY_PROD", "authToken", "PASSWORD_2")),
        (".env.local", "EMPTY=\nexport SECRET = '{}'\r\n"),
        (".env", 'SECRET="{}" # the live one\n'),
        (".env", "SECRET={} # the live one\n"),
        (".env", "# OLD_SECRET={}\n"),
        (".env", "# Note:\nSECRET={}\n"),
        (".env", "DATABASE_URL=postgres://shop:{}@db.invalid/shop\n"),
        (".env", "DB=Server=db;Uid=shop;Pwd={};Pooling=true\n"),
        (".env", "HOOK_URL=https://a.invalid/in?token={}&v=2\n"),
        ("credentials.json", '{{"web":{{"client_id":"shop-1234","client_secret":"{}"}}}}'),
        (".pypirc", "[index]\nusername = shopkeeper\npassword = {}\n"),
        (".netrc", "machine a.invalid login shopkeeper password {}\n"),
        (".pgpass", "db.invalid:5432:*:shopkeeper:{}\n"),
        (".git-credentials", "https://shopkeeper:{}@a.invalid\n"),
        ("master.key", "{}\n"),
    ],
)
def test_a_secret_is_read_as_people_write_it(root, name, form):
    write(root, {name: form.format(VALUE)})
    assert local_secrets(root, root) == {VALUE}


@pytest.mark.parametrize(
    "line",
    [
        *(f"DB_PASSWORD={word}" for word in ("true", "localhost", "postgres", "password", "a1b2c", "")),
        *(f"SECRET={word}" for word in ("change-me", "Password123", "your_api_key_here", "mysql-app-secret")),
        *(f"SECRET={word}" for word in ("${OTHER_ONE}", "$OTHER_ONE", "<ask somebody>", "/run/secrets/db")),
        *("SORT_KEY=created_at", "TOKEN_TTL=86400000", "AUTH_PROVIDER=auth0-oidc", "BYPASS=everything"),
        *("PASSWORD_RESET_URL=https://a.invalid/reset", "PASSWORD_HASHER=argon2id", "REGION=eu-west-1"),
        *(f"NEXT_PUBLIC_MAPS_KEY={VALUE}", "DATABASE_URL=postgres://postgres:postgres@localhost/shop"),
        "POSTGRES_USER=shopfront\nPOSTGRES_PASSWORD=shopfront",
        "# The password must be rotated: see the handbook",
        f'PRIVATE_KEY="{private_key(KEY_LINES)}"',
    ],
)
def test_settings_and_everyday_values_are_no_secrets(root, line):
    write(root, {".env": f"{line}\n"})
    assert local_secrets(root, root) == set()


def test_files_are_read_in_the_root_the_folder_and_packages(root):
    read = [".env", "backend/.env", "apps/web/.env.local", "a/b/c/.env", "a/b/c/d/.env"]
    passed_over = [".env.example", "settings.ini", "node_modules/x/.env", "x/y/z/.env", ".git/HEAD"]
    write(root, {name: f"SECRET={made_up_password(name)}" for name in (*read, *passed_over)})
    assert local_secrets(root, root / "a/b/c/d") == set(map(made_up_password, read))


def test_odd_files_are_read_or_passed_over(root):
    write(root, {".env": f"SECRET={VALUE}\r\n".encode("utf-16"), ".env.d/x": "", "a.p12": bytes(range(256))})
    os.mkfifo(root / ".env.pipe")
    (root / ".env.gone").symlink_to("nowhere")
    assert local_secrets(root, root / "no such folder") == {VALUE}


def test_a_learned_value_is_masked_bare_escaped_and_after_it_has_changed(root):
    odd, later = f'{VALUE} "é/', made_up_password("later")
    write(root, {".env": f"SECRET='{odd}'"})
    learn_secrets(root)
    write(root, {".env": f"SECRET={later}"})
    refresh_secrets()
    text = f'{odd}{odd}, {VALUE} \\"\\u00e9/, {quote(odd, safe="")}, x{later}x'
    assert mask_secrets(text) == "[masked][masked], [masked], [masked], x[masked]x"


@pytest.mark.parametrize(
    "form",
    ["SMTP_PASS={}", "MYSQL_PWD={}", "db_pw: {}", "pass: '{}'", 'dbPass = "{}"', "--pass={}", "DB_PASS: {}"],
)
def test_a_short_name_marks_a_password(form):
    assert mask_secrets(form.format(VALUE)) == form.format("[masked]")
    assert find_secrets(form.format(VALUE)) == []


@pytest.mark.parametrize(
    "line",
    [
        *("--- PASS: TestSha256 (0.00s)", "PASS: test_utf8", "PWD=/home/user1", "OLDPWD=/tmp/build1"),
        *("bypass=proxy01", "COMPASS=north12", 'first_pass = "compile"', "pwd = os.getcwd1"),
    ],
)
def test_other_uses_of_those_letters_are_left_alone(line):
    assert mask_secrets(line) == line
