#!/usr/bin/env bash
# The heaps that glibc adds for a thread are unmapped when they are empty, although the main heap grows in large steps.
. "$(dirname "$0")/../lib/huge_heap.sh"

build_uses
expect_true "$(resident ./huge heap thread_frees) < $(resident ./plain heap thread_frees) + 80"
