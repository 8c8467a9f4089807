#!/usr/bin/env python3
"""Runs programs on one core, each for a few milliseconds in turn, and prints the CPU seconds that each took.

A busy neighbour slows a shared machine for longer than a turn, so it slows all of them alike.

Usage: take_turns.py PROGRAM... -- ARGUMENT...
"""
import os
import random
import select
import signal
import sys

TURN_SECONDS = 0.005


def start(program: str, arguments: list[str]) -> int:
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    return os.posix_spawn(program, [program, *arguments], os.environ, file_actions=quiet)


def ends_within_turn(process: int) -> bool:
    os.kill(process, signal.SIGCONT)
    descriptor = os.pidfd_open(process)
    ended, _, _ = select.select([descriptor], [], [], TURN_SECONDS * random.uniform(0.5, 1.5))
    os.close(descriptor)
    os.kill(process, signal.SIGSTOP)
    return bool(ended)


def seconds_of(program: str, process: int) -> float:
    _, status, usage = os.wait4(process, 0)
    if status:
        raise SystemExit(f"{program} failed")
    return usage.ru_utime + usage.ru_stime


def take_turns(programs: list[str], arguments: list[str]) -> list[float]:
    running: dict[int, int] = {}
    seconds: dict[int, float] = {}
    try:
        while waiting := [index for index in range(len(programs)) if index not in seconds]:
            for index in random.sample(waiting, len(waiting)):
                if index not in running:
                    running[index] = start(programs[index], arguments)
                if ends_within_turn(running[index]):
                    seconds[index] = seconds_of(programs[index], running.pop(index))
    finally:
        for process in running.values():
            os.kill(process, signal.SIGKILL)
    return [seconds[index] for index in range(len(programs))]


if __name__ == "__main__":
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    divider = sys.argv.index("--")
    print(*take_turns(sys.argv[1:divider], sys.argv[divider + 1 :]))
