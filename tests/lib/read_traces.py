"""Checks an exported trace against its format's rules, and prints its accesses as `graft view` has them.

Usage: read_traces.py drmemtrace|champsim FILE
"""
import gzip
import struct
import sys

PLAIN, DIRECT, INDIRECT, MARKER = 10, (11, 14, 48), (12, 15, 16), 28
SIGNAL, SIGNAL_RETURN, TIME, WINDOW = 0, 1, 2, 14


class Flow:
    """Each instruction follows from the one before, unless a marker says why not."""

    def __init__(self):
        self.expected, self.follows_branch, self.interrupted, self.window = None, False, [], -1

    def mark(self, marker, value):
        if marker == TIME:
            assert not self.follows_branch, "a time between a branch and its target"
        elif marker == SIGNAL:
            assert self.expected in (None, value)
            self.interrupted.append(value)
            self.expected, self.follows_branch = None, False
            print("signal")
        elif marker == SIGNAL_RETURN:
            self.expected = self.interrupted.pop()
            print("signal-return")
        elif marker == WINDOW:
            assert value == self.window + 1
            self.expected, self.window = None, value
            print("window", value)

    def fetch(self, kind, address, code, target):
        assert self.expected in (None, address), f"nothing leads to {address:#x}"
        self.expected, self.follows_branch = target or address + len(code), kind != PLAIN
        if kind in DIRECT:
            self.expected += int.from_bytes(code[-4:] if len(code) > 4 else code[-1:], "little", signed=True)


def read_drmemtrace(data):
    records = list(struct.iter_unpack("<HHQ", data))
    opening = [(kind, size) for kind, size, _ in records[:9]]
    assert opening == [(25, 0), (28, 12), (28, 9), (22, 4), (24, 4), (28, 10), (28, 18), (28, 2), (28, 3)], opening
    assert [value for _, _, value in records[:3]] == [7, 7, 0x240]
    assert records[-2:] == [(23, 4, records[3][2]), (26, 0, 0)]
    assert 2020 < 1601 + records[7][2] / 1e6 / 86400 / 365.2425 < 2200
    encodings, encoding, target, physical, last = {}, b"", None, None, None
    flow = Flow()
    for kind, size, value in records[9:-2]:
        if kind == 47:
            encoding += value.to_bytes(8, "little")[:size]
        elif kind == MARKER:
            flow.mark(size, value)
            target = value if size == 29 else target
            physical = value if size == 15 else physical
            if size in (16, 17):
                print("physical", hex(value), hex(physical) if size == 17 else "unavailable")
        elif kind in (0, 1):
            print(("load", "store")[kind], hex(value), size)
        elif kind == 29:
            assert last == (size, value) and encodings[value][0] in (0xF2, 0xF3, 0x66)
        else:
            assert len(encodings.setdefault(value, encoding)) == size
            assert (target is not None) == (kind in INDIRECT)
            assert (kind == 16) == (encodings[value] == b"\xc3")
            flow.fetch(kind, value, encodings[value], target)
            last, encoding, target = (size, value), b"", None
            print("fetch", hex(value), size)


def branch_kind(written, read):
    """As ChampSim infers it: 6 is the stack pointer, 25 the flags and 26 the instruction pointer."""
    other = any(register not in (0, 6, 25, 26) for register in read)
    if 26 not in written:
        return "plain"
    if 6 in read:
        assert 6 in written and 25 not in read
        return ("indirect-call" if other else "call") if 26 in read else "return"
    if 26 in read:
        assert other or 25 in read
        return "branch"
    return "indirect-jump" if other else "jump"


def read_champsim(data):
    for address, is_branch, is_taken, *rest in struct.iter_unpack("<Q8B6Q", data):
        kind = branch_kind(rest[:2], rest[2:6])
        assert is_branch == (kind != "plain") and (kind == "branch" or is_taken == is_branch)
        print("fetch", hex(address), kind, is_taken)
        for name, places in ("load", rest[8:]), ("store", rest[6:8]):
            for place in filter(None, places):
                print(name, hex(place))


sys.stdout.reconfigure(write_through=False)
with (gzip.open if sys.argv[2].endswith(".gz") else open)(sys.argv[2], "rb") as file:
    {"drmemtrace": read_drmemtrace, "champsim": read_champsim}[sys.argv[1]](file.read())
