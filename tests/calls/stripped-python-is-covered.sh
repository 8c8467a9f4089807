#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

readelf -SW /usr/bin/python3.11 | not grep -F .symtab
fast_graft instrument calls /usr/bin/python3.11 -o python --min-instructions 0 | tee summary
read -r traced all < <(sed -nE 's/.* ([0-9]+) of ([0-9]+) functions are traced.*/\1 \2/p' summary)
partial=$(sed -nE 's/^([0-9]+) are partial.*/\1/p' summary)
expect_true "$all > 5000 && $traced - ${partial:-0} >= 0.99 * $all"
