"""For each Python rule, code with exactly one flaw and code with none."""

from tests.checks.rules.made_up import AWS_KEY, FILLER, GITHUB_TOKEN, KEY_HEADER, OPAQUE_TOKEN

CASES = {
    "py-shell-injection": {
        "flawed": [
            "import subprocess\nsubprocess.run(f'cat {name}', shell=True)",
            "import subprocess as sp\nsp.check_output('cat ' + name, text=True, shell=True)",
            "from subprocess import Popen as P\nP('cat %s' % name, shell=True)",
            "from subprocess import *\ncall('cat {}'.format(name), shell=True)",
            "subprocess.run(\n  # why\n  command,\n  shell=True,\n)",
            "subprocess.run(args=command, shell=True)",
            "subprocess.run(['bash', '-c', f'cat {name}'])",
            "import os.path\nos.system(' '.join(parts))",
            "def f():\n  from os import popen\n  popen(command)",
            "command = 'cat '\nif name:\n  command += name\nos.system(command)",
            "asyncio.create_subprocess_shell(f'cat {name}')",
        ],
        "safe": [
            "subprocess.run(['cat', name])",
            "subprocess.run('ls | wc -l', shell=True)",
            "subprocess.run(command, shell=False)",
            "subprocess.run(f'cat {shlex.quote(name)}', shell=True)",
            "subprocess.run(['sh', '-c', 'cat \"$1\"', 'sh', name])",
            "os.system('cls' if os.name == 'nt' else 'clear')",
            "os.system('cat {}'.format(shlex.quote(name)))",
            "os.system(BUILD + ' all')",
            "command = 'make all'\nos.system(command)",
            "from platform import system\nsystem(name)",
            "import subprocess\nfrom fabric import run\nrun(command, shell=True)",
        ],
    },
    "py-sql-injection": {
        "flawed": [
            "db.execute(f'SELECT * FROM users WHERE id = {user}')",
            "db.execute('delete from users where id = ' + user)",
            "db.execute(\"UPDATE users SET name = '%s'\" % name)",
            "db.execute('INSERT INTO t VALUES ({})'.format(value))",
            "db.execute('SELECT * FROM t ' f'WHERE a = {a}')",
            "def f(a):\n  query = f'SELECT * FROM t WHERE a = {a}'\n  return db.execute(query).fetchall()",
            "query = 'SELECT * FROM t'\nif a:\n  query += f' WHERE a = {a}'\ndb.execute(query)",
            "from sqlalchemy import text\ndb.execute(text(f'SELECT * FROM t WHERE a = {a}'))",
        ],
        "safe": [
            "db.execute('SELECT * FROM users WHERE id = %s', (user,))",
            "db.execute(f'SELECT * FROM {TABLE} WHERE id = ?', [user])",
            "db.execute('SELECT * FROM t WHERE id IN (%s)' % ','.join('?' * len(ids)), ids)",
            "marks = ','.join('?' for _ in ids)\ndb.execute(f'SELECT * FROM t WHERE id IN ({marks})', ids)",
            "db.execute(query, values)",
            "task.execute(f'step {number}')",
            "def f(a):\n  q = f'SELECT {a}'\ndef g(q):\n  db.execute(q)",
        ],
    },
    "py-code-injection": {
        "flawed": ["eval(text)", "exec(f'x = {value}', scope)", "import builtins\nbuiltins.eval(input())"],
        "safe": [
            "eval('1 + 1')",
            "ast.literal_eval(text)",
            "model.eval()",
            "session.exec(statement)",
            "def eval(node):\n  return eval(node.left)",
            "from metrics import eval\neval(model)",
        ],
    },
    "py-template-injection": {
        "flawed": [
            "from flask import render_template_string\nrender_template_string(f'Hi {name}')",
            "import jinja2\njinja2.Template('Hi ' + name)",
            "import jinja2\nenv.from_string('Hi %s' % name)",
        ],
        "safe": [
            "flask.render_template_string('Hi {{ name }}', name=name)",
            "import jinja2\nfrom string import Template\nTemplate('Hi ' + name)",
        ],
    },
    "py-html-injection": {
        "flawed": [
            "from django.utils.safestring import mark_safe\nmark_safe(f'<b>{name}</b>')",
            "from markupsafe import Markup\nMarkup('<b>%s</b>' % name)",
        ],
        "safe": [
            "from markupsafe import Markup\nMarkup('<b>{}</b>').format(name)",
            "from markupsafe import Markup, escape\nMarkup(f'<b>{escape(name)}</b>')",
        ],
    },
    "py-unsafe-deserialization": {
        "flawed": [
            "pickle.loads(body)",
            "from pickle import load\nload(file)",
            "import dill as pickle\npickle.load(file)",
            "marshal.loads(body)",
        ],
        "safe": [
            "pickle.dumps(value)",
            "pickle.loads(pickle.dumps(value))",
            "import pickle\nfrom json import loads\nloads(a)",
        ],
    },
    "py-unsafe-yaml": {
        "flawed": [
            "yaml.load(text)",
            "yaml.load(text, Loader=yaml.Loader)",
            "from yaml import load_all, CLoader as L\nload_all(text, L)",
            "yaml.unsafe_load(text)",
        ],
        "safe": [
            "yaml.safe_load(text)",
            "yaml.load(text, Loader=yaml.SafeLoader)",
            "from yaml import load, CSafeLoader as Loader\nload(text, Loader)",
            "from ruamel.yaml import YAML\nyaml = YAML()\nyaml.load(text)",
        ],
    },
    "py-unsafe-archive": {
        "flawed": [
            "with tarfile.open(path) as tar:\n  tar.extractall(folder)",
            "tar = tarfile.open(path)\ntar.extractall()",
            "tarfile.open(path).extractall(filter='fully_trusted')",
        ],
        "safe": [
            "with tarfile.open(path) as tar:\n  tar.extractall(folder, filter='data')",
            "import tarfile\nwith zipfile.ZipFile(path) as archive:\n  archive.extractall(folder)",
        ],
    },
    "py-xml-external-entities": {
        "flawed": [
            "etree.XMLParser(resolve_entities=True)",
            "parser.setFeature(handler.feature_external_ges, True)",
        ],
        "safe": ["etree.XMLParser(resolve_entities=False)", "parser.setFeature(feature_external_ges, False)"],
    },
    "py-tls-verification-off": {
        "flawed": [
            "requests.get(url, verify=False)",
            "from requests import post\npost(url, verify=False)",
            "httpx.AsyncClient(verify=False)",
            "session.verify = False",
            "context.verify_mode = ssl.CERT_NONE",
            "urllib3.PoolManager(cert_reqs='CERT_NONE')",
            "aiohttp.TCPConnector(ssl=False)",
            "urlopen(url, context=ssl._create_unverified_context())",
            "ssl._create_default_https_context = ssl._create_unverified_context",
        ],
        "safe": [
            "requests.get(url, verify='ca.pem')",
            "load_table(path, verify=False)",
            "if context.verify_mode == ssl.CERT_NONE: fail()",
            "Redis(host, ssl=False)",
            "class Context:\n  def __init__(self):\n    self.verify_mode = ssl.CERT_NONE",
        ],
    },
    "py-weak-tls-version": {
        "flawed": [
            "ssl.SSLContext(ssl.PROTOCOL_TLSv1)",
            "from ssl import PROTOCOL_SSLv3\nwrap(sock, ssl_version=PROTOCOL_SSLv3)",
            "context.minimum_version = ssl.TLSVersion.TLSv1_1",
        ],
        "safe": [
            "ssl.SSLContext(ssl.PROTOCOL_TLSv1_2)",
            "context.minimum_version = ssl.TLSVersion.TLSv1_3",
            "is_supported(ssl.PROTOCOL_TLSv1)",
            "NAMES = {ssl.PROTOCOL_TLSv1: 'old'}",
        ],
    },
    "py-ssh-host-key-unchecked": {
        "flawed": ["client.set_missing_host_key_policy(paramiko.AutoAddPolicy())"],
        "safe": ["client.set_missing_host_key_policy(paramiko.RejectPolicy())"],
    },
    "py-jwt-unverified": {
        "flawed": [
            "jwt.decode(text, options={'verify_signature': False})",
            "from jose import jwt\njwt.decode(text, key, algorithms=['HS256', 'none'])",
        ],
        "safe": ["jwt.decode(text, key, algorithms=['HS256'], options={'verify_aud': False})"],
    },
    "py-debug-server": {
        "flawed": ["from flask import Flask\napp.run(port=80, debug=True)"],
        "safe": [
            "import flask\napp.run(debug=settings.debug)",
            "import flask\nasyncio.run(main(), debug=True)",
        ],
    },
    "py-insecure-temp-file": {
        "flawed": ["tempfile.mktemp()", "from tempfile import mktemp\nmktemp('.txt')"],
        "safe": ["tempfile.mkstemp()", "tmp_path_factory.mktemp('data')"],
    },
    "py-hardcoded-credential": {
        "flawed": [
            "password = 'made4up'",
            "DB_PASSWORD: str = 'notarealone'",
            "connect(user='a', passwd='made4up')",
            "config = {'api_key': 'made4up'}",
            "app.config['SECRET_KEY'] = 'made4up'",
            "def f(secret='made4up'): ...",
            f"self.auth_token = '{OPAQUE_TOKEN}'",
        ],
        "safe": [
            "password = os.environ['DB_PASSWORD']",
            "password = os.getenv('PASSWORD2')",
            "password = ''",
            "password = f'{prefix}4567ab'",
            "api_key = '<key-1-here>'",
            "api_key = 'your-key-123'",
            "password = 'changeme1'",
            "secret = '${SECRET_1}'",
            "PASSWORD = 'password'",
            "API_KEY = 'S3_API_KEY'",
            "password_prompt = 'Password1:'",
            "labels = {'password': 'Enter 8 characters', 'oauth2_secret': value}",
            "token = 'utf8-word'",
        ],
    },
    "py-hardcoded-token": {
        "flawed": [f"token = '{GITHUB_TOKEN}'", f"login('{AWS_KEY}')", f"pem = '''{KEY_HEADER}\n{FILLER}'''"],
        "safe": ["prefix = 'ghp_'", f"text.startswith('{KEY_HEADER}')", f"login('{AWS_KEY[:13]}EXAMPLE')"],
    },
    "py-weak-hash": {
        "flawed": [
            "hashlib.md5(data)",
            "from hashlib import sha1\nsha1(data).hexdigest()",
            "hashlib.new('MD5')",
        ],
        "safe": [
            "hashlib.md5(data, usedforsecurity=False)",
            "hashlib.sha256(md5)",
            "hmac.new(key, data, hashlib.sha1)",
        ],
    },
    "py-weak-cipher": {
        "flawed": [
            "from Crypto.Cipher import DES\nDES.new(key)",
            "from Crypto.Cipher import AES\nAES.new(key, AES.MODE_ECB)",
            "from cryptography.hazmat.primitives.ciphers import modes\nCipher(aes, modes.ECB())",
        ],
        "safe": ["from Crypto.Cipher import AES\nAES.new(key, AES.MODE_GCM)"],
    },
    "py-weak-random-secret": {
        "flawed": [
            "token = ''.join(random.choice(letters) for _ in range(32))",
            "from random import randint\notp = randint(0, 999999)",
            "def make_password():\n  return ''.join(random.choices(letters, k=12))",
        ],
        "safe": [
            "delay = random.random()",
            "token = random.choice(vocabulary)",
            "import random\nfrom secrets import choice\npassword = choice(words)",
            "password = random.SystemRandom().choice(words)",
        ],
    },
}
