"""Types a file's lines into a shell on a terminal, each once the shell has prompted.

Usage: type_keys.py KEYS SHELL...
"""
import os
import pty
import signal
import sys

PROMPT = "ready: "


def wait_for(text, terminal):
    screen = b""
    while text.encode() not in screen:
        screen += os.read(terminal, 1)
    sys.stdout.buffer.write(screen)


shell, terminal = pty.fork()
if not shell:
    os.execvpe(sys.argv[2], sys.argv[2:], {**os.environ, "PS1": PROMPT})
signal.alarm(120)
with open(sys.argv[1], "rb") as keys:
    for line in keys:
        wait_for(PROMPT, terminal)
        os.write(terminal, line)
        wait_for("\n", terminal)
os.waitpid(shell, 0)
