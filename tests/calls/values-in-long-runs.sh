#!/usr/bin/env bash
# Imports and values are the same in a recording that leaves calls out, and in a window, as in the whole timeline.
# labels: real long
. "$(dirname "$0")/../lib/values.sh"

gcc -O2 -g "$here/numbered_requests.c" -o subject
traced=(--imports --function-restrict '^(request|refuse)$|@plt')

# lines ARGUMENT...: the lines of a view, without its notes.
lines() { viewed_calls "$@" 2>/dev/null | sed -E 's/^ +//'; }
record() { fast_graft record calls "${traced[@]}" "$@" -- ./subject 3000; }

record --values auto -o whole
lines whole >all
expect_equal "$(grep -cE '^strtol\("([0-9]+)/0+", NULL, 10\) = \1$' all)" 3000
expect_equal "$(grep -cE '^refuse\([0-9]*[13579]\) \{$' all)" 1500
expect_equal "$(grep -c '^} refuse = -1 EPERM$' all)" 1500
expect_equal "$(grep -cE '^access\("[0-9]+/0+", 0\) = -1 ENOENT$' all)" 3000

record --values auto --within '^request$'
lines | diff <(lines whole --function '^request$') -

record --values auto --within '^access$'
lines | diff <(grep '^access(' all) -

# On a busy machine, any call may be slow enough to be kept.
record --values auto --min-time 4ms
lines >calls
not grep -vFxf <(sed -E 's/^(refuse.*) \{$/&\n\1 = -1 EPERM\n\1 = -1 EIO/' all) <(grep -v '^request(.* = ' calls)
expect_equal "$(grep -cE '^request\(([0-9]*[05]00), "\1/0+", "\1/0+"\) \{$' calls)" 6
expect_equal "$(grep -cE '^} request = [0-9]*[05]00$' calls)" 6

# The first lines may be those of calls whose entries are gone.
for size in 64K 1M; do
    record --values auto --max-size $size
    lines | tail -n +8 >newest
    expect_true "$(wc -l <newest) > 100 && $(wc -l <newest) < $(wc -l <all) - 100"
    tail -n "$(wc -l <newest)" all | diff - newest
    expect_equal "$(stat -c %a graft.data/*.{calls,flight} | sort -u)" 600
done

start=$(graft view whole --json --function '^request$' --depth 1 | jq '.records[2 * 2600].time_ns')
lines whole --from "${start}ns" | diff <(sed -n '/^request(2601,/,$p' all) -
lines whole --function '^usleep$' --slowest 1 | has '^usleep\(5000\) = 0$'

record --summary
expect_counts request=3000 refuse=3000 access=3000 strtol=3001 usleep=6
expect_error 2 'which --summary does not keep' graft record calls --summary --values auto -- ./subject
