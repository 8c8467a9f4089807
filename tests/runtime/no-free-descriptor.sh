#!/usr/bin/env bash
# A process that can open no file runs on, and the warning names the limit to raise.
. "$(dirname "$0")/../lib/sandboxes.sh"

record calls no-descriptors work | has '^done$'
has 'no free descriptor; the program runs on. Raise .ulimit -n' err
expect_true "$(total graft.data .lost) > 0"
