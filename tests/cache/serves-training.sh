#!/usr/bin/env bash
. "$(dirname "$0")/../lib/cache.sh"

build_counter 5000
graft optimize counter -o first -- ./counter
before=$(entries)
expect_equal "$(count_entries)" 1
graft optimize counter -o second -- ./counter
expect_equal "$(entries)" "$before"
cmp first second
