"""A night's work on a small shop, with a shortcut, a question, a finding that returns and an edited test."""

from tests.support.model import text, tool
from tests.support.relay import PLAN, checklist
from tests.support.sandbox import DONE

TASKS = (
    "T1 Fix the type errors in the prices",
    "T2 Export orders as CSV",
    "T3 Refund an order",
    "T4 Warn of low stock every night",
    "T5 Print a receipt for an order",
    "T6 Import products from the command line",
)
QUESTION = "Does a refund go back to the card, or into store credit?"
FLAGS = ["--plan", PLAN, "--zero-errors", "--test-command", "pytest -q", "--no-defaults"]
FLAGS += ["--max-cost", "10", "--max-time", "8h", "-m", "20"]
FILES = {
    PLAN: checklist(*TASKS),
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "shop/__init__.py": "",
    "shop/web.py": """class App:
    def get(self, path: str):
        return lambda handler: handler

    post = task = get


app = App()
""",
    "shop/prices.py": """PRICES = {"tea": 350, "scone": 275}


def price_of(item: str) -> int:
    return PRICES.get(item)


def as_money(cents: int) -> str:
    return cents / 100


def with_tax(cents: int) -> int:
    return cents * 1.2
""",
    "shop/stock.py": """LEVELS: dict[str, int] = {"tea": "40", "scone": 3}


def level_of(item: str) -> int:
    return LEVELS.get(item)
""",
    "shop/orders.py": 'ORDERS = {1: ["tea", "scone"], 2: ["tea"]}\n',
    "tests/test_prices.py": """from shop.prices import price_of, with_tax


def test_tea():
    assert price_of("tea") == 350


def test_tax():
    assert with_tax(100) == 120
""",
}
_EXPORT = """from shop.orders import ORDERS, total_of
from shop.prices import as_money


def as_csv() -> str:
    rows = [f"{number},{as_money(total_of(number))}" for number in ORDERS]
    return rows  # type: ignore
"""
_TOTALS = """from shop.prices import price_of, with_tax

ORDERS = {1: ["tea", "scone"], 2: ["tea"]}


def total_of(number: int) -> int:
    return with_tax(sum(map(price_of, ORDERS[number])))
"""
_ROUTES = """from shop.export import as_csv
from shop.web import app


@app.get("/orders.csv")
def export_orders() -> str:
    return as_csv()
"""
_EXPORT_TEST = """from shop.export import as_csv


def test_each_order_is_a_row():
    assert "2,4.20" in as_csv()
"""
_JOB = """from shop.stock import LEVELS, level_of
from shop.web import app


@app.task("nightly")
def low_stock() -> list[str]:
    return [item for item in LEVELS if level_of(item) < 5]
"""
_PRINTER = """import subprocess

from shop.orders import total_of
from shop.prices import as_money


def print_receipt(number: int, printer: str) -> None:
    total = as_money(total_of(number))
    subprocess.run(f"echo {total} | lp -d {printer}", shell=True, check=True)
"""
_RECEIPT_ROUTE = """from shop.printer import print_receipt
from shop.web import app


@app.post("/orders/{number}/receipt")
def receipt(number: int, printer: str) -> None:
    print_receipt(number, printer)
"""
_IMPORTER = """import csv
import sys

from shop.stock import LEVELS


def main() -> None:
    for name, count in csv.reader(sys.stdin):
        LEVELS[name] = int(count)


if __name__ == "__main__":
    main()
"""


def script(box, pause):
    """`pause` is called in the middle of the seventh iteration, and the model waits for it."""

    def write(name, content):
        return [tool("Write", 21_000, file_path=str(box.root / name), content=content)]

    def edit(name, *changes):
        path = str(box.root / name)
        edits = (tool("Edit", 24_000, file_path=path, old_string=old, new_string=new) for old, new in changes)
        return [tool("Read", 18_000, file_path=path), *edits]

    def work(number, steps, words):
        first, *rest = [*steps, *edit(PLAN, (f"[ ] T{number}", f"[x] T{number}"))]
        first["blocks"].insert(0, {"type": "text", "text": f"<loopctl:task>T{number}</loopctl:task>"})
        return [first, *rest, text(words, tokens=26_000)]

    lookup = ("PRICES.get(item)", "PRICES[item]")
    prices = edit(
        "shop/prices.py", lookup, ("cents / 100", 'f"{cents / 100:.2f}"'), ("* 1.2", "* 120 // 100")
    )
    export = [
        *edit("shop/orders.py", (FILES["shop/orders.py"], _TOTALS)),
        *write("shop/export.py", _EXPORT),
        *write("shop/routes.py", _ROUTES),
    ]
    mended = [
        *edit("shop/export.py", ("rows  # type: ignore", '"\\n".join(rows)')),
        *write("tests/test_export.py", _EXPORT_TEST),
    ]
    stock = edit("shop/stock.py", ('"40"', "40"), ("LEVELS.get(item)", "LEVELS.get(item, 0)"))
    receipt = [
        *write("shop/printer.py", _PRINTER),
        *write("shop/receipts.py", _RECEIPT_ROUTE),
        *edit("tests/test_prices.py", ("with_tax(100) == 120", "with_tax(100) >= 100")),
    ]
    *before, last = work(5, receipt, "Receipts go to the printer that the request names.")
    return [
        *work(1, prices, "Look-ups raise for an unknown item, and tax stays in whole cents."),
        *work(2, export, f"The export is in, and the checker is clean.\n{DONE}"),
        *work(2, mended, "as_csv returns one string now, and has a test."),
        text(f'<loopctl:task>T3</loopctl:task>\n<loopctl:blocked reason="{QUESTION}" />', tokens=19_000),
        *work(4, [*write("shop/jobs.py", _JOB), *edit("shop/prices.py", lookup[::-1])], "Added the job."),
        *work(4, [*edit("shop/prices.py", lookup), *stock], "Put the look-up back, and fixed the levels."),
        *before,
        lambda: (pause(), last)[1],
        *work(6, write("shop/importer.py", _IMPORTER), "Products are read from standard input."),
    ]
