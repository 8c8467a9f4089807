#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

# Prints the names of the functions that moved.
moved_with() {
    local said names
    said=$(graft optimize subject -o out --profile graft.data --json "$@" | jq .functions_moved)
    expect_equal "$(./out return 1)" "done"
    names=$(copies_in out | sed '/\.cold$/d' | sort | xargs)
    expect_equal "$(wc -w <<<"$names")" "$said"
    echo "$names"
}

gcc -O2 "$programs/endings.c" -o subject
graft record counts -- ./subject return 1000

moved_with >all
has ' end .* main .*work$' all
not grep -q never_reached all
for limit in 0: 1:main '2:main work' "1000:$(<all)"; do
    moved_with --max-functions "${limit%:*}" >moved
    expect_equal "$(<moved)" "${limit#*:}"
done

moved_with --function-exclude '^work$' --function-exclude '^en' >moved
expect_equal "$(<moved)" "$(sed 's/ work$//; s/ end / /' all)"
expect_unpatched subject out "$(address_of work)" $(($(address_of work) + 5))
moved_with --function-exclude main --max-functions 1 >moved
expect_equal "$(<moved)" work
moved_with --function-exclude absent 2>&1 | has "warning: --function-exclude 'absent' matches nothing"
