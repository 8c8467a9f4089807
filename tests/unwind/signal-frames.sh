#!/usr/bin/env bash
# Walks go through nested handlers and alternate stacks, and back from a call to nowhere.
. "$(dirname "$0")/../lib/libgraft.sh"

with_libgraft unwind_signals
./unwind_signals
