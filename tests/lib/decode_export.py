"""Decodes an export, and prints its calls, self times, threads and stacks as JSON.

Usage: decode_export.py FORMAT FILE
The modules that protoc made from the formats' definitions, trace_pb2 and profile_pb2, must be on the path.
"""
import collections
import gzip
import json
import sys

STATE_CLEARED = 1
NEEDS_STATE = 2


class Totals:
    def __init__(self):
        self.calls = collections.Counter()
        self.self_ns = collections.Counter()
        self.threads = []
        self.stacks = []
        self.open = collections.defaultdict(list)
        self.last_time = {}

    def step(self, track, time, opened):
        """Opens a slice with that name, or closes the innermost with None."""
        frames = self.open[track]
        assert time >= self.last_time.get(track, 0), "time runs backwards"
        if frames:
            self.self_ns[frames[-1]] += time - self.last_time[track]
        self.last_time[track] = time
        if opened is None:
            frames.pop()
        else:
            frames.append(opened)
            self.calls[opened] += 1


def parse(message, data):
    message.ParseFromString(data)
    size = message.ByteSize()
    message.DiscardUnknownFields()
    assert len(message.SerializeToString()) == size, "a field is not in the definition"
    return message


def read_chrome(data, totals):
    for event in json.loads(data)["traceEvents"]:
        if event["ph"] in "BE":
            name = event["name"] if event["ph"] == "B" else None
            totals.step((event["pid"], event["tid"]), round(event["ts"] * 1000), name)
            totals.stacks += [text for name, text in event.get("args", {}).items() if name == "stack"]
        elif event["name"] == "thread_name":
            totals.threads.append(event["args"]["name"])


def read_perfetto(data, totals):
    import trace_pb2
    names, processes, tracks = {}, set(), set()
    for packet in parse(trace_pb2.Trace(), data).packet:
        sequence, track, event = packet.trusted_packet_sequence_id, packet.track_descriptor, packet.track_event
        if packet.sequence_flags & STATE_CLEARED:
            names[sequence] = {}
        names[sequence].update((entry.iid, entry.name) for entry in packet.interned_data.event_names)
        if track.process.process_name:
            processes.add(track.process.pid)
        if track.HasField("thread"):
            assert track.thread.pid in processes and track.thread.tid
            tracks.add(track.uuid)
            totals.threads.append(track.thread.thread_name)
        if packet.HasField("track_event"):
            assert event.track_uuid in tracks and packet.sequence_flags & NEEDS_STATE
            assert event.type in (event.TYPE_SLICE_BEGIN, event.TYPE_SLICE_END)
            name = names[sequence][event.name_iid] if event.type == event.TYPE_SLICE_BEGIN else None
            totals.step(event.track_uuid, packet.timestamp, name)
            totals.stacks += [note.string_value for note in event.debug_annotations if note.name == "stack"]


def read_pprof(data, totals):
    import profile_pb2
    profile = parse(profile_pb2.Profile(), gzip.decompress(data))
    texts = profile.string_table
    assert texts[0] == "" and [texts[kind.unit] for kind in profile.sample_type] == ["count", "nanoseconds"]
    functions = {function.id: texts[function.name] for function in profile.function}
    names = {location.id: functions[location.line[0].function_id] for location in profile.location}
    for sample in profile.sample:
        innermost = [names[location] for location in sample.location_id][0]
        totals.calls[innermost] += sample.value[0]
        totals.self_ns[innermost] += sample.value[1]


def read_folded(data, totals):
    for line in data.decode().splitlines():
        path, weight = line.rsplit(" ", 1)
        totals.self_ns[path.split(";")[-1]] += int(weight)


def main(form, path):
    totals = Totals()
    readers = {"chrome": read_chrome, "perfetto": read_perfetto, "pprof": read_pprof, "folded": read_folded}
    with open(path, "rb") as file:
        readers[form](file.read(), totals)
    assert not any(totals.open.values()), "a slice is never closed"
    json.dump({"calls": totals.calls, "self_ns": +totals.self_ns, "threads": totals.threads, "stacks": totals.stacks},
              sys.stdout)


main(*sys.argv[1:])
