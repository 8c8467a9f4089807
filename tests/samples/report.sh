#!/usr/bin/env bash
# Self and total samples agree between the table, the tree, JSON and the folded stacks.
. "$(dirname "$0")/../lib/sampling.sh"

record env -- ./spinner
expect_equal "$(figure rec spin self_samples)" "$(samples ';spin [0-9]+$')"
expect_equal "$(figure rec heavy total_samples)" "$(samples ';heavy[; ]')"
expect_true "$(figure rec heavy self_samples) < $(figure rec heavy total_samples) / 4"
graft report rec --json >report.json
expect_equal "$(jq '[.functions[].self_samples] | add' report.json)" "$(samples .)"
expect_equal "$(jq -r '.functions[0] | .name, .module, .address' report.json | xargs)" \
    "spin $PWD/spinner $(nm spinner | awk '$3 == "spin" { sub(/^0+/, "0x"); print $1 }')"
jq -e '.kind == "samples" and .lost >= 0 and all(.functions[]; .self_ns <= .total_ns)' report.json

graft report rec --limit 1 >table
has ' spin' table
not grep -q heavy table
expect_equal "$(graft report rec --tree | grep -owE 'main|heavy|light|spin' | xargs)" 'main heavy spin light spin'
expect_error 2 'choose from thread,process,rank' graft report rec --by colour

# The outermost frames weigh the same, and still the limit holds.
graft report rec --tree --limit 2 >table
expect_equal "$(sed '/^$/q' table | grep -c '%')" 2
has '^Showing 2 of [0-9]+ rows' table
