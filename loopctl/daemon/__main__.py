"""Detaches the daemon, so that it outlives the hook that started it. Exits once the daemon is listening."""

import os
import sys
from pathlib import Path


def main() -> None:
    ready_to_read, ready_to_write = os.pipe()
    if os.fork():
        os.close(ready_to_write)
        os.read(ready_to_read, 1)
        os._exit(0)
    os.close(ready_to_read)

    from loopctl.daemon.server import serve
    from loopctl.workspace.processes import pass_on_limit
    from loopctl.workspace.project import Project

    # It serves the project, and must outlive the agent whose hook may have started it.
    pass_on_limit("")
    serve(Project(Path(sys.argv[1]), Path(sys.argv[2])), on_ready=lambda: os.close(ready_to_write))


if __name__ == "__main__":
    main()
