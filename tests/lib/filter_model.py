"""Checks what Graft says of ./graft.data under filters against a model, which holds the whole unfiltered view in memory.

Usage: filter_model.py GRAFT. The recording is one of calls/requests.c.
"""
import json
import re
import subprocess
import sys
from collections import Counter, defaultdict


class Call:
    def __init__(self, thread, name, start, parent):
        self.thread, self.name, self.start, self.parent, self.end, self.children = thread, name, start, parent, None, []


def graft(*words):
    return subprocess.run([sys.argv[1], *map(str, words)], check=True, capture_output=True, text=True).stdout


def steps_of_text(text):
    """Gives (thread, time, name, opens) for each line."""
    lines = re.findall(r"^ *(\d+)\.(\d{9}) +(\d+) .*?(?:\} (\w+)|(\w+) \{)", text, re.M)
    return [(int(thread), int(whole + part), closed or opened, not closed) for whole, part, thread, closed, opened in lines]


def read_calls(steps):
    """Gives the outermost calls."""
    outermost, current = [], {}
    for thread, time, name, opens in steps:
        parent = current.get(thread)
        if opens:
            current[thread] = Call(thread, name, time, parent)
            (parent.children if parent else outermost).append(current[thread])
        else:
            parent.end, current[thread] = time, parent.parent
    return outermost


def kept(calls, flags, parent=None, level=0):
    """Gives clipped copies of the calls that the flags keep."""
    start, end = flags.get("from", 0), flags.get("until", 2**63)
    copies = []
    for call in calls:
        if call.end < start or call.start >= end or call.end - call.start < flags.get("min-time", 0):
            continue
        if call.thread != flags.get("thread", call.thread) or level >= flags.get("depth", 2**63):
            continue
        if not level and not re.search(flags.get("function", ""), call.name):
            copies += kept(call.children, flags)
            continue
        copy = Call(call.thread, call.name, max(call.start, start), parent)
        copy.end, copy.children = min(call.end, end), kept(call.children, flags, copy, level + 1)
        copies.append(copy)
    return copies


def walk(calls):
    for call in calls:
        yield call
        yield from walk(call.children)


def steps_of(calls):
    for call in calls:
        yield call.thread, call.start, call.name, True
        yield from steps_of(call.children)
        yield call.thread, call.end, call.name, False


def callers_of(call):
    return [call.parent.name] + callers_of(call.parent) if call.parent else []


def self_time(call):
    return call.end - call.start - sum(child.end - child.start for child in call.children)


def by_thread(steps):
    return sorted(steps, key=lambda step: step[0])


def as_words(flags):
    return [f"--{flag}={value}{'ns' if flag in ('from', 'until', 'min-time') else ''}" for flag, value in flags.items()]


def check_report(calls, flags, everything):
    report = json.loads(graft("report", "--json", *as_words(flags)))
    groups = defaultdict(list)
    for call in walk(calls):
        groups[call.name].append(call)
    assert {row["name"] for row in report["functions"]} == set(groups), flags
    for row in report["functions"]:
        durations = sorted(call.end - call.start for call in groups[row["name"]])
        expected = len(durations), sum(map(self_time, groups[row["name"]])), durations[-1]
        assert (row["calls"], row["self_ns"], row["max_ns"]) == expected, (flags, row, expected)
        for percent in 50, 99:
            exact = durations[(len(durations) * percent + 99) // 100 - 1]
            assert abs(row[f"p{percent}_ns"] - exact) <= exact / 64, (flags, row, exact)
    if "from" not in flags:
        read = kept(everything, {flag: flags[flag] for flag in ("thread", "until") if flag in flags})
        assert report["filtered"] == len(list(walk(read))) - report["calls"] and report["lost"] == 0, flags


def check_exports(calls, flags):
    graft("export", "--to", "chrome", "-o", "chrome", *as_words(flags))
    with open("chrome") as file:
        events = [event for event in json.load(file)["traceEvents"] if event["ph"] != "M"]
    steps = [(event["tid"], round(event["ts"] * 1000), event["name"], event["ph"] == "B") for event in events]
    assert by_thread(steps) == by_thread(steps_of(calls)), flags
    graft("export", "--to", "folded", "-o", "folded", *as_words(flags))
    weights = Counter()
    for call in walk(calls):
        weights[";".join(callers_of(call)[::-1] + [call.name])] += self_time(call)
    with open("folded") as file:
        assert {path: int(weight) for path, weight in map(str.split, file)} == +weights, flags


def check_slowest(everything, flags):
    whole = kept(everything, {flag: value for flag, value in flags.items() if flag not in ("function", "depth")})
    matching = [call for call in walk(whole) if re.search(flags["function"], call.name)]
    rows = json.loads(graft("view", "--json", "--slowest", 7, *as_words(flags)))["slowest"]
    assert [row["duration_ns"] for row in rows] == sorted(call.end - call.start for call in matching)[::-1][:7], flags
    for row in rows:
        call = next(call for call in matching
                    if (call.thread, call.start, callers_of(call)) == (row["thread"], row["start_ns"], row["callers"]))
        steps = [(step["thread"], step["time_ns"], step["name"], step["type"] == "entry") for step in row["records"]]
        assert steps == list(steps_of(kept([call], {"depth": flags.get("depth", 99)}))), (flags, row)


def main():
    everything = read_calls(steps_of_text(graft("view")))
    second = next(call.thread for call in everything if call.name == "event_loop")
    slow = [call for call in walk(everything) if call.name == "serve" and call.thread != second][::40]
    middles = [(call.start + call.end) // 2 for call in slow]
    window = {"from": middles[-9], "until": middles[-3]}
    check_report(everything, {}, everything)
    for flags in ({"thread": second}, {"function": "^(parse|reject)$", "thread": second}, {"depth": 3},
                  {"function": "look", "depth": 2, "min-time": 3000}, {"min-time": 5000}, {"until": middles[2]},
                  {"from": middles[-2]}, window, {**window, "function": "serve", "depth": 2},
                  {"from": slow[-5].end, "until": slow[-4].start}, {"from": middles[-5], "until": middles[-5] + 1},
                  {**window, "min-time": slow[-3].end - slow[-3].start},
                  {**window, "min-time": slow[-3].end - slow[-3].start + 1}):
        calls = kept(everything, flags)
        assert calls, flags
        assert by_thread(steps_of_text(graft("view", *as_words(flags)))) == by_thread(steps_of(calls)), flags
        check_report(calls, flags, everything)
        check_exports(calls, flags)
    for flags in ({"function": "^serve$"}, {"function": "look_up", "depth": 2}, {**window, "function": "serve|parse"},
                  {"function": "serve", "thread": second, "min-time": 1000}):
        check_slowest(everything, flags)


main()
