#!/usr/bin/env bash
# Cases that take a quarter of a dispatch's runs are peeled too, beside a hotter one that has two entries. They skip the
# code that restores the index.
. "$(dirname "$0")/../lib/passes.sh"

optimize_to peeled
code=$(code_of peeled threads_labels)
for index in 0 1; do
    [[ $code =~ cmp\ +\$0x$index,%rcx ]] || fail "case $index was not peeled"
    [[ ! $code =~ mov\ +\$0x$index,%[er]cx ]] || fail "case $index still restores its index in hot code"
done
