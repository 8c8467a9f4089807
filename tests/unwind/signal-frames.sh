#!/usr/bin/env bash
# Walks go through nested handlers and alternate stacks, and back from a call to nowhere.
. "$(dirname "$0")/../lib.sh"
. "$tests/unwinding.sh"

with_libgraft unwind_signals
./unwind_signals
