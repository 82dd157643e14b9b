import pytest

from benchmarks.review import APPLICATIONS, paths_of, review_application, score
from loopctl.review.clusters import LARGEST


def route(name, *imports):
    return "".join(f"import {each}\n" for each in imports) + f"@app.get('/{name}')\ndef {name}(): ...\n"


def titled(review):
    return {group.title: [file.path for file in group.files] for group in review.groups}


@pytest.mark.parametrize("name", APPLICATIONS)
def test_applications_are_ordered_as_expected(name):
    expected, review = review_application(name)
    assert sorted(file.path for file in review.files) == sorted(path for group in expected for path in group)
    scores = score(expected, paths_of(review))
    assert scores.grouping >= 0.9
    assert scores.within >= 0.85
    assert scores.among >= 0.8


def test_the_scores_punish_a_wrong_answer():
    expected = [["a", "b", "c"], ["d", "e"]]
    assert vars(score(expected, expected)) == {"grouping": 1, "within": 1, "among": 1}
    assert vars(score(expected, [["e", "d"], ["c", "b", "a"]])) == {"grouping": 1, "within": 0, "among": 0}
    assert vars(score(expected, [list("abcde")])) == {"grouping": 8 / 14, "within": 1, "among": 0.5}


def test_what_several_entry_points_reach_is_a_group_of_its_own(review_of):
    review = review_of(
        {"a.py": route("a", "db"), "b.py": route("b", "db"), "db.py": "import pool", "pool.py": "\n"}
    )
    assert titled(review) == {
        "Shared by 2 entry points: db.py and pool.py": ["db.py", "pool.py"],
        "Route GET /a": ["a.py"],
        "Route GET /b": ["b.py"],
    }
    assert [group.uses for group in review.groups if group.kind == "route"] == [("db.py",), ("db.py",)]


def test_an_entry_point_keeps_its_namesake_and_what_only_that_uses(review_of):
    files = {"api/cart.py": route("cart", "logic.cart"), "api/home.py": route("home", "logic.cart")}
    review = review_of({**files, "logic/cart.py": "import prices", "prices.py": "\n"})
    assert titled(review)["Route GET /cart"] == ["api/cart.py", "logic/cart.py", "prices.py"]


def test_an_unchanged_entry_point_names_the_code_behind_it(review_of):
    review = review_of({"logic.py": "import db", "db.py": "\n"}, {"routes.py": route("cart", "logic")})
    assert titled(review) == {"Behind the route GET /cart": ["logic.py", "db.py"]}


def test_a_cycle_is_entered_at_its_entry_point(review_of):
    review = review_of({"z.py": route("z", "m"), "m.py": "import a", "a.py": "import z, m"})
    assert paths_of(review) == [["z.py", "m.py", "a.py"]]
    assert len(review.groups[0].edges) == 4


@pytest.mark.full
def test_a_chain_of_imports_longer_than_the_stack_is_ordered(review_of):
    chain = {f"m{n}.py": f"import m{n + 1}" for n in range(1100)}
    assert paths_of(review_of({"a.py": route("a", "m0"), **chain})) == [["a.py", *chain]]


def test_a_deleted_file_is_read_with_its_last_importer(review_of):
    review = review_of({"a.py": route("a"), "old.py": None}, {"a.py": route("a", "old"), "old.py": "x = 1"})
    assert paths_of(review) == [["a.py", "old.py"]]


def test_tests_follow_their_code_and_their_fixtures_follow_them(review_of):
    code = {"a.py": route("a", "b"), "b.py": "\n", "go/sum.go": "package sum"}
    tests = {"tests/test_other.py": "import b", "tests/test_a.py": "\n", "tests/conftest.py": "x = 1"}
    assert titled(review_of({**code, **tests, "go/sum_test.go": "package sum"})) == {
        "Route GET /a": ["a.py", "b.py", "tests/test_a.py", "tests/test_other.py", "tests/conftest.py"],
        "Go code: go/sum.go": ["go/sum.go", "go/sum_test.go"],
    }


def test_what_the_code_imports_from_a_folder_called_tests_is_code(review_of):
    review = review_of({"pkg/a.py": "import pkg.tests.find", "pkg/tests/find.py": "\n"})
    assert [file.role for file in review.files] == ["code", "code"]


def test_the_other_files_are_sorted_by_what_they_are_for(review_of):
    expected = {
        "Documentation": ["README.md", "docs/conf.py"],
        "Dependencies and packaging": ["package.json", "package-lock.json"],
        "Build, CI and deployment": ["Dockerfile", ".github/workflows/ci.yml"],
        "Settings": [".gitignore", "tsconfig.json", "vite.config.ts"],
        "Database migrations": ["db/migrations/1.sql"],
        "Templates, styles and assets in web/": ["web/site.css"],
        "Generated and vendored files": ["vendor/x.js"],
        "Data and other files": ["rates.csv"],
        "Other tests in tests/": ["tests/test_old.py"],
        "Rust code: lib.rs and parse.rs in src/": ["src/lib.rs", "src/parse.rs"],
    }
    assert titled(review_of({path: "\n" for paths in expected.values() for path in paths})) == expected


def test_a_large_library_is_divided_by_folder(review_of):
    files = {f"{folder}/m{n}.py": "import core.m0" for folder in ("core", "net", "ui") for n in range(8)}
    groups = paths_of(review_of(files))
    assert sorted(sorted({path.split("/")[0] for path in group}) for group in groups) == [
        ["core"],
        ["net"],
        ["ui"],
    ]
    assert max(map(len, groups)) <= LARGEST


def test_scattered_files_make_neither_one_heap_nor_a_group_each(review_of):
    groups = paths_of(review_of({f"folder{n:02}/a.py": "\n" for n in range(30)}))
    assert sorted(map(len, groups)) == [6, 12, 12]


def test_reading_unchanged_files_has_a_bound_and_the_review_says_when_it_was_met(review_of):
    bulky = {f"u{n}.py": f"import b{n}\n#{'x' * 900_000}" for n in range(4)}
    changed = {"a.py": "import u0, u1, u2, u3", **{f"b{n}.py": "\n" for n in range(4)}}
    review = review_of(changed, bulky)
    assert [edge.imported for group in review.groups for edge in group.edges] == ["b0.py", "b1.py", "b2.py"]
    assert "may have been missed" in review.notes[0]


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("src/NEWSletter.ts", "code"),
        ("NEWS.txt", "docs"),
        ("src/migration/service.ts", "code"),
        ("src/migration/1700-AddUser.ts", "migration"),
        ("db/migrate/2026_add_user.rb", "migration"),
        ("shop/vendor/views.py", "code"),
        ("shop/static/js/vendor/chart.js", "generated"),
        ("api/vendor/golang.org/x/text/a.go", "generated"),
    ],
)
def test_a_path_that_only_resembles_a_chore_is_code(review_of, path, role):
    assert review_of({path: "\n"}).files[0].role == role


def test_settings_that_the_code_imports_are_read_with_it(review_of):
    (group,) = review_of(
        {"a.ts": "import { b } from './auth.config'", "auth.config.ts": "export const b = 1"}
    ).groups
    assert "auth" in group.factors[0].why
