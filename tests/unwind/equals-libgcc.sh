#!/usr/bin/env bash
# Sampled all through real programs, before and after optimizing, every stack is libgcc's.
. "$(dirname "$0")/../lib/libgraft.sh"

compare_in_real_programs 500 quick
