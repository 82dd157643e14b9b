"""Starts the daemon with its handlers, detached from the hook that asked. Exits once it is listening."""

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

    from loopctl.daemon.server import Handlers, serve
    from loopctl.hosts.claude.tool_calls import after_tool, before_tool
    from loopctl.workspace.processes import pass_on_limit
    from loopctl.workspace.project import Project

    # It serves the project, and must outlive the agent whose hook may have started it.
    pass_on_limit("")
    project = Project(Path(sys.argv[1]), Path(sys.argv[2]))
    serve(project, Handlers(before_tool, after_tool), on_ready=lambda: os.close(ready_to_write))


if __name__ == "__main__":
    main()
