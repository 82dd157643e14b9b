"""Runs as `sitecustomize` in each Python that the test command starts, and waits for a runner's import.

It runs in the project's interpreter, so it imports nothing of loopctl and keeps to Python 3.7.
"""

from __future__ import annotations

import os
import sys

_HERE = os.path.dirname(sys.modules["sitecustomize"].__file__ or "")


def _load(name: str) -> None:
    """Import one of loopctl's files under a made-up file name, so that coverage.py does not measure it."""
    path = os.path.join(_HERE, f"{name}.py")
    if name not in sys.modules and os.path.isfile(path):
        sys.modules[name] = type(sys)(name)
        with open(path, encoding="utf-8") as file:
            exec(compile(file.read(), "<loopctl>", "exec"), vars(sys.modules[name]))


def _load_reporter(name: str) -> None:
    _activate_environment()
    _load(name)
    if _lacks_coverage:
        sys.modules["loopctl_coverage"].RECORDER.report_missing()


def _start_coverage() -> bool:
    """Measure this process if that is wanted. Return False if it cannot be, which matters in a runner."""
    _load("loopctl_coverage")
    return "loopctl_coverage" not in sys.modules or sys.modules["loopctl_coverage"].RECORDER.start()


def _activate_environment() -> None:
    """Put the interpreter's environment on PATH, since tests may start the programs that it has."""
    folder, path = os.path.dirname(sys.executable), os.get_exec_path()
    is_environment = sys.prefix != sys.base_prefix or os.path.isdir(os.path.join(sys.prefix, "conda-meta"))
    if is_environment and folder not in path:
        os.environ["PATH"] = os.pathsep.join([folder, *path])


def _pass_reporters_on() -> None:
    """Put the reporters back into each environment that this program makes for a command."""
    import subprocess

    start = subprocess.Popen.__init__  # pyright: ignore[reportUnknownVariableType, reportUnknownMemberType]
    plugins = [
        name for name in os.environ.get("PYTEST_PLUGINS", "").split(",") if name.startswith("loopctl_")
    ]

    def start_with_reporters(*given: object, env: dict[str, str] | None = None, **options: object) -> None:
        if env is not None and "LOOPCTL_REPORTS" in os.environ:
            env = {**env, "LOOPCTL_REPORTS": os.environ["LOOPCTL_REPORTS"]}
            for name, separator, ours in (
                ("PYTHONPATH", os.pathsep, [_HERE]),
                ("PYTEST_PLUGINS", ",", plugins),
            ):
                theirs = env[name].split(separator) if env.get(name) else []
                env[name] = separator.join(dict.fromkeys([*ours, *theirs]))
        start(*given, env=env, **options)  # pyright: ignore[reportCallIssue, reportArgumentType]

    subprocess.Popen.__init__ = start_with_reporters  # pyright: ignore[reportAttributeAccessIssue]


class _ImportWatcher:
    """A finder that finds nothing, and acts when certain modules are first asked for."""

    def __init__(self) -> None:
        self.actions = {
            # unittest imports its loader once its suites are defined.
            "unittest.loader": lambda: _load_reporter("loopctl_unittest_reporter"),
            "_pytest.hookspec": lambda: _load_reporter("loopctl_pytest_reporter"),
            "tox": _pass_reporters_on,
            "nox": _pass_reporters_on,
        }

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self.actions:
            self.actions.pop(name)()


def _run_hidden_sitecustomize() -> None:
    from importlib.machinery import PathFinder

    later = sys.path[sys.path.index(_HERE) + 1 :] if _HERE in sys.path else []
    # In a scratch copy, the one that redirects imports comes next, even if a script has set PYTHONPATH.
    redirect = os.environ.get("LOOPCTL_REDIRECT")
    if redirect and redirect not in sys.path and _HERE in sys.path:
        sys.path.insert(sys.path.index(_HERE) + 1, redirect)
        later.insert(0, redirect)
    spec = PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sitecustomize"])


_lacks_coverage = False
if "LOOPCTL_REPORTS" in os.environ or "LOOPCTL_UNITTEST" in os.environ:
    sys.meta_path.insert(0, _ImportWatcher())
_run_hidden_sitecustomize()
_lacks_coverage = not _start_coverage()
