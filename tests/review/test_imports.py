import codecs

import pytest

from loopctl.review.graph import build_graph
from loopctl.review.ranges import open_range
from loopctl.review.sources import Sources
from tests.support.files import write

PACKAGE = {"pkg/__init__.py": "", "pkg/sub/__init__.py": ""}
CODE = "export const b = 1;\n"


@pytest.fixture
def links(root, commit):
    def find(importer, text, changed, unchanged):
        commit(unchanged)
        write(root, {importer: text, **changed})
        with open_range(root, None) as (diff, _):
            return {
                path: link.through for path, link in build_graph(diff, Sources(diff)).links[importer].items()
            }

    return find


@pytest.mark.quick("source")
@pytest.mark.parametrize(
    ("importer", "text", "imported", "unchanged"),
    [
        ("pkg/a.py", "from .b import x", "pkg/b.py", PACKAGE),
        ("pkg/sub/a.py", "from .. import b", "pkg/b.py", PACKAGE),
        ("pkg/a.py", "from pkg import b as c", "pkg/b.py", PACKAGE),
        ("pkg/a.py", "import os, pkg.sub.b", "pkg/sub/b.py", PACKAGE),
        ("pkg/a.py", "from .b import *", "pkg/b.py", PACKAGE),
        ("pkg/a.py", "def f():\n    from pkg.b import x", "pkg/b.py", PACKAGE),
        ("pkg/a.py", "importlib.import_module('pkg.b')", "pkg/b.py", PACKAGE),
        ("tests/test_a.py", "from pkg.b import x", "src/pkg/b.py", {}),
        ("one/src/a.py", "from pkg.b import x", "two/pkg/b.py", {"two/pkg/__init__.py": ""}),
        ("scripts/a.py", "import b", "scripts/b.py", {}),
        ("a.py", "from pkg import x", "pkg/b.py", {"pkg/__init__.py": "from .b import y as x"}),
        ("a.py", "from pkg import x", "pkg/b.py", {"pkg/__init__.py": "from .b import *"}),
        ("a.py", "import pkg\npkg.x()", "pkg/b.py", {"pkg/__init__.py": "from .b import x"}),
        ("urls.py", "urlpatterns = [path('a/', include('pkg.urls'))]", "pkg/urls.py", PACKAGE),
        ("a.py", "render('shop/cart.html')", "templates/shop/cart.html", {}),
        ("a.py", "def broken(:\nimport b\n", "b.py", {}),
        ("a.py", codecs.BOM_UTF8 + b"import b\r\n", "b.py", {}),
        ("a.py", "import b\r\n".encode("utf-16"), "b.py", {}),
    ],
)
def test_python_imports_are_followed(links, importer, text, imported, unchanged):
    assert links(importer, text, {imported: "def x(): ...\n"}, unchanged) == {imported: ()}


@pytest.mark.parametrize(
    ("text", "imported", "unchanged"),
    [
        ('import { b } from "./b.js"', "app/b.ts", {"app/b.js": ""}),
        ('import type { b } from "../lib"', "lib/index.tsx", {}),
        ('import "./b.css?inline"', "app/b.css", {}),
        ('import b = require("./b")', "app/b.cts", {}),
        ('const { b } = require("./b")', "app/b.js", {}),
        ("await import(`./b.mjs`)", "app/b.mts", {}),
        ('export * as b from "./b"', "app/b.ts", {}),
        ('import { c } from "./i"', "app/b.ts", {"app/i.ts": 'export { b as c } from "./b"'}),
        ('import * as i from "./i"; i.b', "app/b.ts", {"app/i.ts": 'export * from "./b"'}),
        ('import "lib/b"', "src/lib/b.ts", {"tsconfig.json": '{"compilerOptions": {"baseUrl": "src"}}'}),
        (
            'import "$/b"',
            "base/x/b.ts",
            {
                "app/tsconfig.json": '{"extends": "../base/all", /* so */}',
                "base/all.json": '{"extends": "./all", "compilerOptions": {"paths": {"$/*": ["x/*"]}}}',
            },
        ),
        ('import "#b"', "src/b.ts", {"package.json": '{"imports": {"#*": "./dist/*.js"}}'}),
        ('import "@o/p"', "p/src/main.ts", {"p/package.json": '{"name": "@o/p", "main": "dist/main.js"}'}),
        (
            'import "p/b"',
            "p/x/b.ts",
            {"p/package.json": '{"name": "p", "exports": {"./*": {"import": "./x/*.js"}}}'},
        ),
        ('import "./b"', "app/b.ts", {"tsconfig.json": "{", "package.json": "[]", "pyproject.toml": "="}),
    ],
)
def test_script_imports_are_followed(links, text, imported, unchanged):
    assert links("app/a.ts", text, {imported: CODE}, unchanged) == {imported: ()}


def test_a_component_imports_through_its_script(links):
    text = '<template><B/></template><script setup lang="ts">import B from "./B.vue"</script>'
    assert links("A.vue", text, {"B.vue": "<template/>"}, {}) == {"B.vue": ()}


@pytest.mark.parametrize(
    ("importer", "text", "other"),
    [
        ("a.py", "# import b\n'import b'", "b.py"),
        ("pkg/a.py", "import json", "pkg/json.py"),
        ("pkg/a.py", "import yaml", "pkg/yaml.py"),
        ("a.py", "from .... import b", "b.py"),
        ("a.ts", 'import "react"; // import "./react"', "react.ts"),
    ],
)
def test_what_only_looks_like_an_import_is_none(links, importer, text, other):
    assert links(importer, text, {other: "\n"}, PACKAGE) == {}


def test_an_index_leads_only_to_the_name_that_is_taken(links):
    index = {"i.ts": 'export * from "./i"; export * from "./b"; export * from "./c";'}
    changed = {"b.ts": CODE, "c.ts": "export const c = 1;"}
    assert links("a.ts", 'import { c } from "./i"', changed, index) == {"c.ts": ()}


def test_unchanged_files_in_between_are_named_up_to_two(links):
    between = {"u.py": "import v", "v.py": "import near, w", "w.py": "import far"}
    assert links("a.py", "import u", {"near.py": "\n", "far.py": "\n"}, between) == {
        "near.py": ("u.py", "v.py")
    }


def test_a_deferred_import_that_closes_a_cycle_is_dropped(links):
    text = "if TYPE_CHECKING:\n    import caller, types_"
    assert links("a.py", text, {"caller.py": "import a", "types_.py": "\n"}, {}) == {"types_.py": ()}


@pytest.mark.parametrize(
    ("importer", "text", "old", "new"),
    [
        ("a.ts", "import { b } from './b'\n", "b.ts", "b/index.ts"),
        ("a.ts", "import { b } from './b'\n", "b.ts", "b.tsx"),
        ("a.py", "from b import c\n", "b/__init__.py", "b.py"),
    ],
)
def test_a_deleted_file_does_not_hide_the_one_in_its_place(links, importer, text, old, new):
    assert links(importer, text + "\n", {old: None, new: "c = 2\n"}, {importer: text, old: CODE}) == {
        old: (),
        new: (),
    }


def test_settings_are_inherited_from_a_package_of_the_workspace(links):
    unchanged = {
        "base/package.json": '{"name": "@x/base"}',
        "base/strict.json": '{"compilerOptions": {"paths": {"#/*": ["../lib/*"]}}}',
        "app/tsconfig.json": '{"extends": "@x/base/strict.json"}',
    }
    assert links("app/a.ts", "import { b } from '#/b'", {"lib/b.ts": CODE}, unchanged) == {"lib/b.ts": ()}
