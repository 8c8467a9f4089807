#!/usr/bin/env bash
# Under each filter, the view, the report with its percentiles, the exports and the slowest calls are what a simple model
# makes of the whole timeline.
. "$(dirname "$0")/../lib/tracing.sh"

build_traced gcc "$here/requests.c"
trace 2800
expect_true "$(stat -c %s graft.data/*.calls | sort -n | tail -n 1) >= 3 * 131072" # so that a window needs a seek
fast_graft view --limit 1000 | has '\(left\)'
# The view does not say where the pauses lie, so the model gets a recording without any. pauses.sh tests those.
python3 - graft.data/*.calls <<'PYTHON'
import array, pathlib, sys
for path in map(pathlib.Path, sys.argv[1:]):
    words = array.array("Q", path.read_bytes())
    words[17:] = array.array("Q", (0 if word >> 56 == 6 else word for word in words[17:]))
    path.write_bytes(words.tobytes())
PYTHON
python3 "$tests/lib/filter_model.py" "$build/graft-sanitized"
