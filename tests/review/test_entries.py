import pytest

NEXT = {"package.json": '{"dependencies": {"next": "15"}}'}
MAIN = "if __name__ == '__main__':\n    print(1)\n"


@pytest.mark.parametrize(
    ("path", "text", "unchanged", "expected"),
    [
        ("a.py", "r = APIRouter(prefix='/x')\n@r.get('/{id}')\ndef f(): ...", {}, "route GET /x/{id}"),
        ("a.py", "@bp.route('/x')\n@cached\ndef f(): ...", {}, "route /x"),
        ("a.py", "urlpatterns = [path('x/', views.x), path('y/', include('y'))]", {}, "route /x"),
        ("a.py", "import click\n@click.command('sync')\ndef f(): ...", {}, "command sync"),
        ("a.py", "@app.command()\ndef sync(): ...", {}, "command sync"),
        ("a.py", "commands.add_parser('sync')", {}, "command sync"),
        ("a.py", "@app.task(bind=True)\ndef sweep(): ...", {}, "job sweep"),
        ("a.py", "def lambda_handler(event, context): ...", {}, "job a"),
        ("a.py", "app = FastAPI()", {}, "startup a"),
        ("a.py", MAIN, {}, "command a.py"),
        ("tool/__main__.py", "run()", {}, "command tool"),
        ("x/management/commands/purge.py", "class Command: ...", {}, "command purge"),
        ("src/t/go.py", "def f(): ...", {"pyproject.toml": "[project.scripts]\nt = 't.go:f'"}, "command t"),
        ("src/go.ts", "run()", {"package.json": '{"name": "t", "bin": "dist/go.js"}'}, "command t"),
        ("a.js", "router.post('/x', check, handle)", {}, "route POST /x"),
        ("a.ts", "import { Hono } from 'hono'\nnew Hono().get('/x', (c) => 1)", {}, "route GET /x"),
        ("a.ts", "@Controller('x')\nclass A { @Get(':id') one() {} }", {}, "route GET /x/:id"),
        ("a.ts", "import { program } from 'commander'\nprogram.command('add <x>')", {}, "command add"),
        ("a.ts", "import { Worker } from 'bullmq'\nnew Worker('mail', send)", {}, "job mail"),
        ("app/api/x/route.ts", "export async function PUT() {}", NEXT, "route PUT /api/x"),
        ("src/app/(shop)/x/[id]/page.tsx", "export default () => <p/>", NEXT, "page /x/[id]"),
        ("pages/index.jsx", "export default () => <p/>", NEXT, "page /"),
        ("pages/api/x.ts", "export default () => 1", NEXT, "route /api/x"),
    ],
)
def test_entry_points_are_found(review_of, path, text, unchanged, expected):
    (group,) = review_of({path: text}, unchanged).groups
    assert [f"{entry.kind} {entry.name}" for entry in group.entry_points] == [expected]
    assert group.files[0].role == "entry"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "@mock.patch('/x')\ndef f(): ...\nclient.get('/x', headers)"),
        ("a.ts", "axios.post('/x', body); router.get('/x'); new Worker('./w.js')"),
        ("pages/home.tsx", "export default () => <p/>"),
        ("tests/test_a.py", "@app.get('/x')\ndef f(): ..."),
        ("pkg/table.py", MAIN),
    ],
)
def test_look_alikes_are_no_entry_points(review_of, path, text):
    (group,) = review_of({path: text}, {"pkg/__init__.py": ""}).groups
    assert group.entry_points == ()


def test_a_script_that_is_imported_is_no_entry_point(review_of):
    (group,) = review_of({"a.py": "import b\n" + MAIN, "b.py": MAIN}).groups
    assert [(file.path, file.role) for file in group.files] == [("a.py", "entry"), ("b.py", "code")]
