"""unittest and Django's runner, and how the reporters and coverage.py get into each Python."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from loopctl.formats.lcov import read_lcov
from loopctl.formats.summaries import Summary
from loopctl.model.outcomes import Lines
from loopctl.toolkit.runner import SuiteRun, TestRunner

_PASS_ENV = "pass_env+=LOOPCTL_REPORTS,PYTEST_PLUGINS,PYTHONPATH"


def _attach(run: SuiteRun) -> None:
    folder, here = run.python_folder(), Path(__file__).parent
    shutil.copy(here / "loopctl_unittest_reporter.py", folder)
    # Under this name, coverage.py does not measure it.
    source = (here / "startup.py").read_text()
    (folder / "sitecustomize.py").write_text(f"exec(compile({source!r}, '<loopctl>', 'exec'), {{}})\n")
    # A tox that pipx installed ignores PYTHONPATH. The user's own must not be let through with ours.
    if os.environ.get("PYTHONPATH", "") in ("", os.environ.get("LOOPCTL_REDIRECT")):
        for section in ("testenv", "env_run_base", "tool.tox.env_run_base"):
            run.extend("TOX_OVERRIDE", ";", f"{section}.{_PASS_ENV}")


def _attach_coverage(run: SuiteRun) -> None:
    source = Path(__file__).with_name("loopctl_coverage.py").read_text()
    recorder = f"RECORDER = Recorder({str(run.root)!a}, {str(run.coverage_folder())!a})\n"
    (run.python_folder() / "loopctl_coverage.py").write_text(source + recorder)


def _read_coverage(run: SuiteRun) -> Iterator[Lines]:
    for file in run.coverage_folder().glob("python-*.lcov"):
        yield read_lcov(file, root=run.root, folder=run.folder)


RUNNER = TestRunner(
    attach=_attach,
    attaches_beside_junit=True,
    covers=(".py",),
    attach_coverage=_attach_coverage,
    read_coverage=_read_coverage,
    summary=Summary(
        counts=(r"^Ran (\d+) tests? in .*(?:\n+OK \(skipped=(?P<skipped>\d+))?",),
        missing=(r"^ImportError: Couldn't import Django\.",),
        programs=("nox", "django-admin"),
    ),
)
