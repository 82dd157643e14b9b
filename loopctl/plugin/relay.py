"""The edit hook's hot path: hands the hook's input to the daemon, and prints its answer.

It runs as `python -I -S relay.py STATE_FOLDER` and imports only built-in modules, which load at no cost.
"""

import _socket
import posix
import sys

_DEADLINE_SECONDS = 100


def main() -> None:
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        # A socket's path may be about 100 bytes long, and the folder's may be longer.
        posix.chdir(sys.argv[1])
        connection.connect("daemon.sock")
    except OSError:
        posix.execv(sys.executable, [sys.executable, "-E", "-P", "-m", "loopctl", "hook"])
    connection.settimeout(_DEADLINE_SECONDS)
    answer = b""
    try:
        connection.sendall(b"tool\n" + sys.stdin.buffer.read())
        connection.shutdown(_socket.SHUT_WR)
        while chunk := connection.recv(1 << 16):
            answer += chunk
    except OSError:
        # The next hook starts another daemon, which reports on this edit too.
        answer = b""
    sys.stdout.buffer.write(answer)
    sys.stdout.buffer.flush()
    posix._exit(0)  # pyright: ignore[reportPrivateUsage]


if __name__ == "__main__":
    main()
