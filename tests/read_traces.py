"""Checks an exported trace against its format's rules, and prints its accesses as `graft view` has them.

Usage: read_traces.py drmemtrace|champsim FILE
"""
import gzip
import struct
import sys

INDIRECT, TAKEN, NOT_TAKEN, MARKER = (12, 15, 16), 48, 49, 28


def read_drmemtrace(data):
    records = list(struct.iter_unpack("<HHQ", data))
    opening = [(kind, size) for kind, size, _ in records[:9]]
    assert opening == [(25, 0), (28, 12), (28, 9), (22, 4), (24, 4), (28, 10), (28, 18), (28, 2), (28, 3)], opening
    assert [value for _, _, value in records[:3]] == [7, 7, 0x240]
    assert records[-2:] == [(23, 4, records[3][2]), (26, 0, 0)]
    assert 2020 < 1601 + records[7][2] / 1e6 / 86400 / 365.2425 < 2200
    encodings, encoding, target, physical, last = {}, b"", None, None, None
    for kind, size, value in records[9:-2]:
        if kind == 47:
            encoding += value.to_bytes(8, "little")[:size]
        elif kind == MARKER:
            target = value if size == 29 else target
            physical = value if size == 15 else physical
            if size in (16, 17):
                print("physical", hex(value), hex(physical) if size == 17 else "unavailable")
        elif kind in (0, 1):
            print(("load", "store")[kind], hex(value), size)
        elif kind == 29:
            assert last[1:3] == (size, value) and encodings[value][0] in (0xF3, 0x66)
        else:
            assert len(encodings.setdefault(value, encoding)) == size
            assert (target is not None) == (kind in INDIRECT)
            assert (kind == 16) == (encodings[value] == b"\xc3")
            if last and last[0] in (10, TAKEN, NOT_TAKEN):
                assert (value == last[2] + last[1]) == (last[0] != TAKEN)
            assert not last or last[3] in (None, value)
            last, encoding, target = (kind, size, value, target), b"", None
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


with (gzip.open if sys.argv[2].endswith(".gz") else open)(sys.argv[2], "rb") as file:
    {"drmemtrace": read_drmemtrace, "champsim": read_champsim}[sys.argv[1]](file.read())
