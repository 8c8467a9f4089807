"""Holds the jump tables that Graft recovers against the relocations that the linker kept.

usage: compare_tables.py LINKED_WITH_EMIT_RELOCS INSPECT_JSON
Fails on a wrong target or a table without a bounds check that is too short.
Prints how many tables there are, and how many Graft found.
"""
import json
import re
import subprocess
import sys

RELOCATION = re.compile(r"([0-9a-f]{16}) +\w+ R_X86_64_(\w+) +([0-9a-f]{16}) (\S+) ([+-]) ([0-9a-f]+)")


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def read_relocations(path):
    """Gives the addresses that code refers to, and for each entry of .rodata that refers to code, its size and value."""
    referenced, entries = set(), {}
    for section in output_of("readelf", "-rW", path).split("Relocation section '")[1:]:
        for place, kind, symbol, name, sign, addend in RELOCATION.findall(section):
            value = int(symbol, 16) + int(sign + addend, 16)
            if section.startswith(".rela.text'"):
                referenced.add(value + 4 if kind == "PC32" else value)
            elif section.startswith(".rela.rodata'") and name == ".text":
                entries[int(place, 16)] = (4, value - int(place, 16)) if kind == "PC32" else (8, value)
    return referenced, entries


def true_tables(path):
    """A table is a run of such entries from one referenced address to the next, unless it lists only functions."""
    referenced, entries = read_relocations(path)
    functions = {int(line.split()[0], 16) for line in output_of("nm", "--defined-only", path).splitlines()}
    tables = {}
    for start in referenced & entries.keys():
        entry, targets = start, []
        while entry in entries and (entry == start or entry not in referenced):
            size, value = entries[entry]
            targets.append(start + value if size == 4 else value)
            entry += size
        if not functions.issuperset(targets):
            tables[start] = targets
    return tables


def fault_in(table, truth):
    targets = [int(target, 16) for target in table["targets"]]
    if truth is None:
        return "is no table"
    if targets != truth[: len(targets)]:
        return "has a wrong target, or too many"
    if len(targets) < len(truth) and not table["guarded"]:
        return "is too short, and not guarded"
    return None


def main():
    truths = true_tables(sys.argv[1])
    with open(sys.argv[2]) as report:
        tables = [table for function in json.load(report)["functions"] for table in function["tables"]]
    whole = set()
    for table in tables:
        address = int(table["address"], 16)
        fault = fault_in(table, truths.get(address))
        if fault:
            sys.exit(f"the table at {table['address']}, for the jump at {table['jump']}, {fault}")
        if len(table["targets"]) == len(truths[address]):
            whole.add(address)
    for address in sorted(truths.keys() - whole):
        print(f"missed the table at {address:#x}", file=sys.stderr)
    print(len(truths), len(whole))


main()
