"""Compares the library calls that ltrace and Graft saw in two runs of a program.

usage: compare_with_ltrace.py LTRACE_OUTPUT VIEW_JSON PLT_NAMES

ltrace sees only the calls through the PLT's own slots, so Graft's other calls are set aside. Each thread must have the
same calls in the same order, with the same strings and results. Prints how many of each were compared.
"""

import collections
import dataclasses
import json
import re
import sys

STRING = r'"(?:[^"\\]|\\.)*"(?:\.\.\.)?'
ARGUMENT = re.compile(rf"{STRING}|'(?:[^'\\]|\\[^']*|\\')'|\{{.*\}}|[^, ][^,]*")
# ltrace prints as a string what these take or give as plain memory, or have yet to fill.
PLAIN_MEMORY = re.compile(r"mem|f?read|getcwd|readlink|str(n?cpy|ftime)|(__)?v?sn?printf")
# These give another result in each run, or have none, which ltrace does not know.
NO_FIXED_RESULT = re.compile(r"getp?pid|time|f(un)?lockfile")


@dataclasses.dataclass
class Call:
    name: str
    arguments: str
    result: str = None


def read_ltrace(path):
    """Returns a list of calls for each thread. A call that another one interrupts takes two lines."""
    calls, unfinished = collections.defaultdict(list), collections.defaultdict(list)
    for line in open(path, encoding="latin-1"):
        thread, text = line.strip().split(None, 1)
        if text.startswith(("+++", "---")):
            continue
        if resumed := re.match(r"<\.\.\. (\w+) resumed> ", text):
            call = unfinished[thread].pop()
            assert call.name == resumed[1], line
            text = text[resumed.end():]
        else:
            name, text = text.split("(", 1)
            call = Call(name, "")
            calls[thread].append(call)
        if end := re.search(r" ?<(unfinished|no return) \.\.\.>$", text):
            call.arguments += text[:end.start()]
            unfinished[thread].append(call)
        else:
            # ltrace does not escape quotes, so the arguments end where a whole result follows.
            arguments, call.result = re.fullmatch(r"""(.*?)\) += (".*"|' '|\S+|".*"\.\.\.)""", text).groups()
            call.arguments += arguments
    return list(calls.values())


def read_graft(path, names):
    calls, unfinished = collections.defaultdict(list), collections.defaultdict(list)
    view = json.load(open(path))
    assert view["lost"] == 0
    for record in view["records"]:
        thread = record["thread"]
        if record["type"] == "entry":
            unfinished[thread].append(Call(record["name"], record.get("arguments", "")))
            if record["name"] in names:
                calls[thread].append(unfinished[thread][-1])
        else:
            unfinished[thread].pop().result = record.get("result")
    return list(calls.values())


def string_of(text):
    """Returns the bytes of a string, and whether it was cut. ltrace escapes in octal, and Graft in hexadecimal."""
    return text[1:text.rindex('"')].encode("latin-1").decode("unicode_escape"), text.endswith("...")


def same_strings(theirs, ours):
    if not ours.startswith('"'):
        return False
    (their_bytes, _), (our_bytes, is_cut) = string_of(theirs), string_of(ours)
    return their_bytes.startswith(our_bytes) if is_cut else their_bytes == our_bytes


def number_of(text):
    if text in ("nil", "NULL"):
        return 0
    return ord(string_of('"' + text[1:-1] + '"')[0]) if text.startswith("'") else int(text, 0)


def same_results(theirs, ours):
    """Addresses differ between runs. Where ltrace has no prototype, it prints all of the result's register."""
    if theirs.startswith('"') and ours.startswith('"'):
        return same_strings(theirs, ours)
    ours = re.sub(r"( E[A-Z0-9]+|\?)$", "", ours)
    our_address, their_address = (re.match(r'"|0x\w{9}', text) for text in (ours, theirs))
    if our_address:
        return bool(their_address)
    return not theirs.startswith('"') and (number_of(theirs) - number_of(ours)) % 2**32 == 0


def differences(theirs, ours, counts):
    for index, (their, our) in enumerate(zip(theirs, ours)):
        if their.name != our.name:
            yield f"call {index}: {their} but {our}"
            return
        counts["calls"] += 1
        our_arguments = ARGUMENT.findall(our.arguments)
        for place, argument in enumerate(ARGUMENT.findall(their.arguments)):
            our_argument = our_arguments[place] if place < len(our_arguments) else ""
            if argument.startswith('"') and (our_argument.startswith('"') or not PLAIN_MEMORY.match(our.name)):
                counts["strings"] += 1
                if not same_strings(argument, our_argument):
                    yield f"argument {place}: {their} but {our}"
        if their.result in (None, "<void>") or NO_FIXED_RESULT.fullmatch(our.name):
            continue
        counts["results"] += 1
        if our.result is None or not same_results(their.result, our.result):
            yield f"result: {their} but {our}"
    if len(theirs) != len(ours):
        yield f"{len(theirs)} calls but {len(ours)}"


def identity(calls):
    """Threads are told apart by their first call and the last string that it takes."""
    return calls[0].name, re.findall(STRING, calls[0].arguments)[-1:]


def main():
    theirs = sorted(read_ltrace(sys.argv[1]), key=identity)
    ours = sorted(read_graft(sys.argv[2], set(open(sys.argv[3]).read().split())), key=identity)
    assert len(theirs) == len(ours), f"{len(theirs)} threads but {len(ours)}"
    counts = collections.Counter(threads=len(ours))
    found = [text for pair in zip(theirs, ours) for text in differences(*pair, counts)]
    print(json.dumps(counts))
    sys.exit("\n".join(found[:30]) or None)


main()
