"""The hot path of the edit and guard hooks: hands the hook's input to the daemon, and prints its answer.

It runs as `python -I -S relay.py STATE_FOLDER guard|tool` and imports only built-in modules.
"""

import _socket
import posix
import sys

_DEADLINE_SECONDS = 100
_WHOLE_HOOK = [sys.executable, "-E", "-P", "-m", "loopctl", "hook"]


def main() -> None:
    is_guard = sys.argv[2:] == ["guard"]
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        # A socket's path may be about 100 bytes long, and the folder's may be longer.
        posix.chdir(sys.argv[1])
        connection.connect("daemon.sock")
    except OSError:
        posix.execv(sys.executable, _WHOLE_HOOK)
    connection.settimeout(_DEADLINE_SECONDS / 2 if is_guard else _DEADLINE_SECONDS)
    request, answer = sys.stdin.buffer.read(), b""
    try:
        connection.sendall((b"guard\n" if is_guard else b"tool\n") + request)
        connection.shutdown(_socket.SHUT_WR)
        while chunk := connection.recv(1 << 16):
            answer += chunk
        has_died = is_guard and not answer.endswith(b"\n")
    except OSError as error:
        # A killed daemon takes connections for a moment longer. A slow one reports with the next hook.
        answer, has_died = b"", is_guard or isinstance(error, ConnectionError)
    if has_died:
        # Silence would let a call through, or pass for a clean edit.
        import subprocess

        answer = subprocess.run(_WHOLE_HOOK, input=request, stdout=subprocess.PIPE, check=False).stdout
    sys.stdout.buffer.write(answer.rstrip(b"\n"))
    sys.stdout.buffer.flush()
    posix._exit(0)  # pyright: ignore[reportPrivateUsage]


if __name__ == "__main__":
    main()
