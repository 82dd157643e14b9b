"""The one place where an exception becomes a line and an exit code."""

import gc
import io
import os
import sys

_INTERRUPTED = 130


def main() -> None:
    """Run the command, and exit. Each import waits until it is needed, for the status line's sake."""
    if sys.argv[1:] == ["status", "--line"] and _has_printed_quick_line():
        os._exit(0)
    import signal

    from loopctl.errors import LoopctlError, explain

    # Unwinding ends the child processes. Claude Code sends TERM on Esc.
    for number in (signal.SIGTERM, signal.SIGHUP):
        # Under nohup, HUP stays ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        if sys.argv[1:] == ["hook"]:
            # A hook is short and is mostly imports: collecting garbage and tearing down would add a tenth.
            gc.set_threshold(200_000)
            from loopctl.cli.hook import run_hook

            sys.stdout.buffer.write(run_hook(sys.stdin.buffer.read()))
            sys.stdout.flush()
            os._exit(0)
        from loopctl.cli.commands import run

        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        print(f"loopctl: {explain(error)}", file=sys.stderr)
        sys.exit(error.exit_code if isinstance(error, LoopctlError) else 1)


def _has_printed_quick_line() -> bool:
    from loopctl.cli.quick_line import quick_line

    if getattr(sys.stdout, "encoding", "").lower() != "utf-8" or (line := quick_line()) is None:
        return False
    try:
        os.write(sys.stdout.fileno(), f"{line}\n".encode() if line else b"")
    except OSError:
        return False
    return True
