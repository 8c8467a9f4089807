#!/usr/bin/env python3
"""compare_dhat.py DHAT.json DATA.json SOURCE-PATTERN: compares the bytes of each allocation site with valgrind's DHAT.

Sites are matched by file and line, and only those whose file matches the pattern count. Prints a line for each: the
site, Graft's bytes read, DHAT's, Graft's bytes written, and DHAT's.
"""
import collections
import json
import os
import re
import sys


def dhat_sites(path):
    with open(path, encoding="utf-8") as file:
        profile = json.load(file)
    sites = collections.defaultdict(lambda: [0, 0])
    for point in profile["pps"]:
        frames = (profile["ftbl"][frame] for frame in point["fs"])
        caller = next((frame for frame in frames if "vgpreload" not in frame and "vg_replace" not in frame), "")
        place = re.search(r"\(([^()]+):(\d+)\)$", caller)
        if place:
            site = sites[f"{os.path.basename(place[1])}:{place[2]}"]
            site[0] += point["rb"]
            site[1] += point["wb"]
    return sites


def graft_sites(path):
    with open(path, encoding="utf-8") as file:
        rows = json.load(file)["data"]
    sites = collections.defaultdict(lambda: [0, 0])
    for row in rows:
        if "file" in row.get("site", {}):
            site = sites[f"{os.path.basename(row['site']['file'])}:{row['site']['line']}"]
            site[0] += row["bytes_read"]
            site[1] += row["bytes_written"]
    return sites


def main():
    theirs, ours = dhat_sites(sys.argv[1]), graft_sites(sys.argv[2])
    for site, (read, written) in sorted(theirs.items(), key=lambda item: -sum(item[1])):
        if re.search(sys.argv[3], site):
            print(site, ours[site][0], read, ours[site][1], written)


main()
