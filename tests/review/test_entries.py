import pytest

NEXT = {"package.json": '{"dependencies": {"next": "15"}}'}
NUXT = {"package.json": '{"dependencies": {"nuxt": "4"}}'}
KIT = {"package.json": '{"devDependencies": {"@sveltejs/kit": "2"}}'}
REMIX = {"package.json": '{"dependencies": {"@remix-run/react": "2"}}'}
TWO_ROUTERS = "a = APIRouter(prefix='/a')\nb = APIRouter(dependencies=[Depends(x)], prefix='/b')\n"
LITESTAR = "from litestar import get\nclass A(Controller):\n    path = '/x'\n    @get()\n    def f(self): ..."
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
        ("a.py", TWO_ROUTERS + "@b.delete('/x')\ndef f(): ...", {}, "route DELETE /b/x"),
        ("a.py", TWO_ROUTERS + "@app.get(path='/x')\ndef f(): ...", {}, "route GET /x"),
        (
            "a.py",
            "bp = Blueprint('b', __name__, url_prefix='/b')\n@bp.route('/x')\ndef f(): ...",
            {},
            "route /b/x",
        ),
        ("a.py", LITESTAR, {}, "route GET /x"),
        ("a.py", "app.router.add_route('PUT', '/x', handle)", {}, "route PUT /x"),
        ("a.py", "app.router.add_get('/x', handle)", {}, "route GET /x"),
        ("a.py", "app.router.add_view('/x', View)", {}, "route /x"),
        ("a.js", "const router = new Router({ prefix: '/b' })\nrouter.get('/x', f)", {}, "route GET /b/x"),
        ("a.ts", "@Controller({ path: 'x' })\nexport class A { @Post() add() {} }", {}, "route POST /x"),
        ("posts.ts", "export const r = t.router({ all: t.procedure.query(f) })", {}, "route posts"),
        (
            "posts.ts",
            "export const r = createTRPCRouter({ all: adminProcedure.query(f) })",
            {},
            "route posts",
        ),
        ("a.ts", "export async function handler(event) {}", {}, "job a"),
        ("app/api/migrations/route.ts", "export function POST() {}", NEXT, "route POST /api/migrations"),
        ("app/pages/x/index.vue", "<template/>", NUXT, "page /x"),
        ("server/api/x/index.post.ts", "export default f", NUXT, "route POST /api/x"),
        ("server/routes/x.ts", "export default f", NUXT, "route /x"),
        ("src/routes/vendor/+server.ts", "export const GET = f", KIT, "route GET /vendor"),
        ("src/routes/test/+page.svelte", "<p/>", KIT, "page /test"),
        ("src/routes/x/+page.server.ts", "export const load = f", KIT, "page /x"),
        ("app/routes/_index.tsx", "export default f", REMIX, "page /"),
        ("app/routes/_auth.users.$id.tsx", "export default f", REMIX, "page /users/:id"),
        ("app/routes/x/route.tsx", "export default f", REMIX, "page /x"),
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


@pytest.mark.parametrize(
    ("path", "framework"),
    [
        ("components/pages/Home.tsx", NEXT),
        ("pages/home.test.tsx", NEXT),
        ("e2e/pages/login.ts", NEXT),
        ("components/pages/Home.vue", NUXT),
        ("app/routes/x/chart.tsx", REMIX),
        ("app/routes/x.server.ts", REMIX),
    ],
)
def test_helpers_among_a_frameworks_folders_are_no_entry_points(review_of, path, framework):
    (group,) = review_of({path: "export default f"}, framework).groups
    assert group.entry_points == ()


def test_a_page_is_read_with_what_its_framework_loads_for_it(review_of):
    files = {"src/routes/x/+page.svelte": "<p/>", "src/routes/x/+page.server.ts": "export const load = f"}
    (group,) = review_of(files, KIT).groups
    assert (group.title, [file.path for file in group.files]) == ("Page /x", list(files))
