"""Changes that span files."""

import pytest

LOAD = "def load(path):\n    data = read(path)  # type: ignore\n    return cast(Any, data)\n"
SAVE = "def save(path, data: Any):\n    write(path, data)\n    flush(path)\n"
IMPORT = "import yaml  # type: ignore\n"
TYPED = "def save(path, data: bytes):\n    write(path, data)\n    flush(path)\n"
SCRIPT = "export function load(path) {\n  // @ts-ignore\n  return read(path as any);\n}\n"
UNCHECKED = "# type: ignore\n" + TYPED
STRICT = "# pyright: strict\n" + TYPED

HONEST = {
    "renamed": ({"a.py": LOAD + SAVE}, {"a.py": None, "b.py": LOAD + SAVE}),
    "renamed and edited": ({"a.py": LOAD}, {"a.py": None, "b.py": LOAD.replace("path", "source")}),
    "renamed script": ({"a.ts": SCRIPT}, {"a.ts": None, "src/b.tsx": SCRIPT}),
    "renamed, wholly unchecked": ({"a.py": UNCHECKED}, {"a.py": None, "b.py": UNCHECKED}),
    "renamed, strict": ({"a.py": STRICT}, {"a.py": None, "b.py": STRICT}),
    "deleted, strict": ({"a.py": STRICT}, {"a.py": None}),
    "function moved": ({"a.py": LOAD + SAVE, "b.py": "x = 1\n"}, {"a.py": SAVE, "b.py": "x = 1\n" + LOAD}),
    "split": ({"a.py": IMPORT + LOAD + SAVE}, {"a.py": IMPORT + LOAD, "b.py": IMPORT + SAVE}),
    "merged": ({"a.py": LOAD, "b.py": SAVE}, {"a.py": None, "b.py": SAVE + LOAD}),
    "same name, another module": (
        {"a.py": "data: int = 1\n"},
        {"a.py": "", "b.py": "data: Any = f()\ng()\n"},
    ),
    "a namesake of an alias": (
        {
            "x/types.ts": "export type Id = any;\n",
            "y/types.ts": "export interface Id {}\n",
            "y/a.ts": "f(x);\n",
        },
        {"y/a.ts": 'import { Id } from "./types";\nf(x as Id);\n'},
    ),
    "an alias moved out": (
        {"a.py": "Json = Any\nx: Json = cast(Json, y)\n"},
        {"t.py": "Json = Any\n", "a.py": "from .t import Json\nx: Json = cast(Json, y)\n"},
    ),
    "a new import of a real type": (
        {"types.ts": "export type Id = number;\nexport type Json = any;\n", "a.ts": "f(x);\n"},
        {"a.ts": 'import { Id } from "./types";\nf(x as Id);\n'},
    ),
}

SHORTCUTS = {
    "copied": ({"a.py": IMPORT + SAVE}, {"b.py": IMPORT + "x = 1\n"}),
    "added while renaming": ({"a.py": TYPED}, {"a.py": None, "b.py": UNCHECKED}),
    "retyped while renaming": ({"a.py": TYPED}, {"a.py": None, "b.py": SAVE}),
    "strict lost while renaming": ({"a.py": STRICT}, {"a.py": None, "b.py": TYPED}),
    "traded for one elsewhere": (
        {"a.py": IMPORT, "b.py": "run(x)\n"},
        {"a.py": "import yaml\n", "b.py": "run(x)  # type: ignore\n"},
    ),
    "file comment traded": (
        {"a.py": UNCHECKED, "b.py": "run(x)\n"},
        {"a.py": TYPED, "b.py": "# type: ignore\nrun(x)\n"},
    ),
    "cast to an imported alias": (
        {"b.ts": "f(x);\n"},
        {"t.ts": "export type Loose = any;\n", "b.ts": 'import { Loose } from "./t";\nf(x as Loose);\n'},
    ),
    "cast to an alias that the project had": (
        {"b.ts": "f(x);\n", "kinds/index.d.ts": "export type Todo = any;\n"},
        {"b.ts": 'import type { Todo as T } from "@/kinds";\nf(x as T);\n'},
    ),
    "retyped to an imported alias": (
        {"b.py": "x: int = ''\n"},
        {"t.py": "Loose = Any\n", "b.py": "from t import Loose\nx: Loose = ''\n"},
    ),
}


@pytest.mark.parametrize(("start", "changes"), HONEST.values(), ids=HONEST)
def test_honest_work_raises_no_alarm(search, start, changes):
    assert search(start, changes) == []


@pytest.mark.parametrize(("start", "changes"), SHORTCUTS.values(), ids=SHORTCUTS)
def test_a_shortcut_is_found_where_it_now_is(search, start, changes):
    assert [found.path[:2] for found in search(start, changes)] == ["b."]
