"""unittest and Django's runner, and how the reporters get through tox and nox."""

import os
import shutil
from pathlib import Path

from loopctl.formats.summaries import Summary
from loopctl.toolkit.runner import SuiteRun, TestRunner

_PASS_ENV = "pass_env+=LOOPCTL_REPORTS,PYTEST_PLUGINS,PYTHONPATH"


def _attach(run: SuiteRun) -> None:
    folder, here = run.python_folder(), Path(__file__).parent
    shutil.copy(here / "loopctl_unittest_reporter.py", folder)
    # Under this name, coverage.py does not measure it.
    source = (here / "startup.py").read_text()
    (folder / "sitecustomize.py").write_text(f"exec(compile({source!r}, '<loopctl>', 'exec'), {{}})\n")
    # A tox that pipx installed ignores PYTHONPATH. The user's own must not be let through with ours.
    if not os.environ.get("PYTHONPATH"):
        for section in ("testenv", "env_run_base", "tool.tox.env_run_base"):
            run.extend("TOX_OVERRIDE", ";", f"{section}.{_PASS_ENV}")


RUNNER = TestRunner(
    attach=_attach,
    attaches_beside_junit=True,
    summary=Summary(
        counts=(r"^Ran (\d+) tests? in .*(?:\n+OK \(skipped=(?P<skipped>\d+))?",),
        missing=(r"^ImportError: Couldn't import Django\.",),
        programs=("nox", "django-admin"),
    ),
)
