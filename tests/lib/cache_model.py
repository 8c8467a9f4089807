"""A slow and plain model of `graft simulate` and of the report's reuse distances, which reads `graft view`.

Usage: cache_model.py simulate OPTION... | cache_model.py reuse
"""
import argparse
import collections
import json
import sys


class Cache:
    def __init__(self, size, ways, line, policy):
        self.ways, self.line, self.policy = ways, line, policy
        self.sets = [[None] * ways for _ in range(size // line // ways)]
        self.clock = 0
        self.shadow, self.held, self.taken = collections.OrderedDict(), set(), set()

    def kind_of_miss(self, line):
        if line not in self.held:
            return "cold"
        if line in self.taken:
            return "coherence"
        return "conflict" if line in self.shadow else "capacity"

    def lines(self, first, last):
        return range(first // self.line, last // self.line + 1)

    def find(self, line):
        return next((entry for entry in self.sets[line % len(self.sets)] if entry and entry["line"] == line), None)

    def use(self, line):
        """Returns None for a hit, or else the kind of the miss."""
        kind = self.kind_of_miss(line)
        self.held.add(line)
        self.taken.discard(line)
        self.shadow[line] = True
        self.shadow.move_to_end(line)
        if len(self.shadow) > len(self.sets) * self.ways:
            self.shadow.popitem(last=False)
        self.clock += 1
        entry, ways = self.find(line), self.sets[line % len(self.sets)]
        if entry:
            entry.update(lru=self.clock, lfu=entry["lfu"] + 1)
            return None
        victim = min(range(self.ways), key=lambda way: ways[way][self.policy] if ways[way] else 0)
        ways[victim] = {"line": line, "lru": self.clock, "fifo": self.clock, "lfu": 1}
        return kind

    def drop(self, first, last):
        found = [entry for entry in map(self.find, self.lines(first, last)) if entry]
        for entry in found:
            ways = self.sets[entry["line"] % len(self.sets)]
            ways[ways.index(entry)] = None
            self.taken.add(entry["line"])
        return bool(found)


class Machine:
    def __init__(self, options):
        self.options = options
        self.last_level = Cache(*options.ll, options.policy)
        self.cores, self.places, self.frames = [], {}, {}
        self.counts = collections.Counter()

    def core_of(self, thread):
        place = self.places.setdefault(thread, len(self.places) % self.options.cores)
        if place == len(self.cores):
            shapes = {name: getattr(self.options, name) for name in ("l1i", "l1d", "l2")}
            for name in "itlb", "dtlb", "stlb":
                entries, ways = getattr(self.options, name)
                shapes[name] = entries * 4096, ways, 4096
            self.cores.append({name: Cache(*shape, self.options.policy) for name, shape in shapes.items() if shape})
            self.cores[-1]["ll"] = self.last_level
        return self.cores[place]

    def walk(self, core, path, first, last, events):
        cache = core[path[0]]
        events.add((path[0], "accesses"))
        for line in cache.lines(first, last):
            if kind := cache.use(line):
                if (path[0], "misses") not in events:
                    events.add((path[0], kind + "_misses"))
                events.add((path[0], "misses"))
                if path[1:]:
                    self.walk(core, path[1:], max(first, line * cache.line), min(last, (line + 1) * cache.line - 1), events)

    def invalidate(self, core, first, last):
        size = core["l1d"].line
        for line in core["l1d"].lines(first, last):
            for other in self.cores:
                private = [other[name] for name in ("l1i", "l1d", "l2") if name in other and other is not core]
                self.counts["invalidations"] += any([cache.drop(line * size, (line + 1) * size - 1) for cache in private])

    def access(self, core, kind, first, last):
        side, events = "i" if kind == "fetch" else "d", set()
        path = [name for name in ("l1" + side, "l2", "ll") if name in core]
        self.walk(core, [side + "tlb", "stlb"], first, last, events)
        for page in range(first // 4096 * 4096, last + 1, 4096):
            shift = self.frames[page] - page if self.options.physical else 0
            start, end = max(first, page) + shift, min(last, page + 4095) + shift
            self.walk(core, path, start, end, events)
            if kind == "store":
                self.invalidate(core, start, end)
        self.counts.update(events)
        self.counts.update((name, "write_misses" if kind == "store" else "read_misses") for name in path if (name, "misses") in events)
        following = end + core["l1d"].line
        if self.options.prefetch == "nextline" and ("l1d", "misses") in events and following // 4096 == end // 4096:
            if not core["l1d"].find(following // core["l1d"].line):
                self.walk(core, path, following, following, set())


def numbers(text):
    return [int(part) for part in text.split(",")]


def simulate(records):
    parser = argparse.ArgumentParser()
    shapes = {"l1i": "32768,8,64", "l1d": "32768,8,64", "l2": None, "ll": "8388608,16,64"}
    for name, default in {**shapes, "itlb": "32,32", "dtlb": "32,32", "stlb": "1024,4"}.items():
        parser.add_argument("--" + name, type=numbers, default=default)
    parser.add_argument("--cores", type=int, default=4)
    parser.add_argument("--warm-up", type=int, default=0)
    parser.add_argument("--policy", default="lru")
    parser.add_argument("--prefetch")
    parser.add_argument("--physical", action="store_true")
    machine = Machine(parser.parse_args(sys.argv[2:]))
    fetches = 0
    for _, thread, kind, *values in records:
        core = machine.core_of(thread)
        if kind == "fetch" and fetches == machine.options.warm_up:
            machine.counts.clear()
        fetches += kind == "fetch"
        if kind == "physical":
            machine.frames[int(values[0], 16)] = int(values[1], 16)
        if kind in ("fetch", "load", "store"):
            machine.access(core, kind, int(values[0], 16), int(values[0], 16) + int(values[1]) - 1)
    result = {name: {key: machine.counts[name, key] for key in ("accesses", "misses")} for name in machine.cores[0]}
    for name in result.keys() & shapes.keys():
        for part in "read", "write", "cold", "capacity", "conflict", "coherence":
            result[name][part + "_misses"] = machine.counts[name, part + "_misses"]
    return {**result, "invalidations": machine.counts["invalidations"]}


def reuse(records):
    stack, buckets = [], collections.Counter()
    for _, _, kind, *values in records:
        first = int(values[0], 16) if kind in ("load", "store") else None
        for line in range(first // 64, (first + int(values[1]) - 1) // 64 + 1) if first else ():
            if line in stack:
                buckets[stack.index(line).bit_length()] += 1
                stack.remove(line)
            stack.insert(0, line)
    distances = [{"below": 1 << bucket, "uses": buckets[bucket]} for bucket in range(max(buckets) + 1)]
    return {"distances": distances, "lines": len(stack), "pages": len({line // 64 for line in stack})}


print(json.dumps({"simulate": simulate, "reuse": reuse}[sys.argv[1]](map(str.split, sys.stdin)), sort_keys=True))
