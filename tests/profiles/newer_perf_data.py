"""Writes perf.data, in the form for a pipe, as newer kernels and processors than the test's would give it.

Usage: newer_perf_data.py CASE PROGRAM CALLER CALLEE, where the last two are addresses in PROGRAM, in hexadecimal.
"""
import struct
import sys

case, program = sys.argv[1:3]
caller, callee = (int(word, 16) for word in sys.argv[3:])
FIELDS = 1 | 2 | 4 | 32 | 1 << 16  # the address, the thread, the time, the call chain and the identifier
KERNEL, USER, DEFERRED = (2**64 - marker for marker in (128, 512, 640))
IN_KERNEL = 0xFFFFFFFF81000000


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def record(kind, body):
    sys.stdout.buffer.write(struct.pack("<IHH", kind, 2, len(body) + 8) + body)


def declare(*events):
    """Each event is a type, a config, a period and a name or None. Its identifier is its position."""
    names = b""
    for identifier, (kind, config, period, name) in enumerate(events):
        attributes = (struct.pack("<II", kind, 64) + words(config, period, FIELDS)).ljust(64, b"\0")
        record(64, attributes + words(identifier))
        if name:
            names += attributes + struct.pack("<II64s", 1, 64, name.encode()) + words(identifier)
    if names:
        record(80, words(12) + struct.pack("<II", len(events), 64) + names)
    record(1, struct.pack("<II", 9, 9) + words(0x400000, 0x10000, 0) + program.encode().ljust(512, b"\0"))


def sample(identifier, chain):
    record(9, words(identifier, chain[1]) + struct.pack("<II", 9, 9) + words(0, len(chain), *chain))


def sample_each(count):
    """The first event gets one sample, the second two, the third four, and so on."""
    for identifier in range(count):
        for _ in range(1 << identifier):
            sample(identifier, [USER, callee, caller + 1])


sys.stdout.buffer.write(b"PERFILE2" + words(16))
if case == "named":
    declare((8, 0x3C, 1000, "cpu_atom/cycles/P"), (8, 0xC0, 1000, "cpu_atom/instructions/"),
            (0, 4 << 32, 2000, "cpu_core/cycles/P"), (4, 0xC0, 1000, "cpu_core/instructions/"))
    sample_each(4)
elif case == "nameless":
    declare((8, 0x80C5, 1000, None), (4, 0x08C5, 3000, None), (4, 0x01D1, 2000, None))
    sample_each(3)
elif case == "two-nameless":
    declare((8, 0xC0C4, 1000, None), (4, 0x20C4, 1000, None), (8, 0x80C5, 1000, None), (4, 0x08C5, 1000, None))
    sample_each(4)
else:
    declare((1, 0, 1000, None))
    for cookie in (7, 8, 7, 9):
        sample(0, [KERNEL, IN_KERNEL, DEFERRED, cookie])
    record(22, words(8, 1, caller))
    record(22, words(7, 2, callee, caller + 1))
