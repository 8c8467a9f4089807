#!/usr/bin/env bash
# A long timeline takes disk space ahead of its events, and `record` frees what remains of that.
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 -pthread "$here/long_runs.c" -o subject
graft record calls --min-instructions 0 -- ./subject plain 150000
expect_counts tick=150100
read -r blocks block_size size < <(stat -c '%b %B %s' graft.data/*.calls)
expect_true "$size > 2097152 and $blocks * $block_size < $size + 500000"
