#!/usr/bin/env bash
# Misses go to the right chain of callers however control got there, with libc traced and without.
. "$(dirname "$0")/../lib/tracing.sh"

g++ -O2 -g -pthread "$here/callers.cc" -o subject
objdump -d --disassemble=tail_inner subject | has 'jmp.*<sweep>'

# chains FILE: the chains that missed much, with only the functions of the cases.
chains() {
    jq -r '.callers[] | select(.l1d_write_misses >= 900) | .chain | join(" ")' "$1" |
        sed -E 's/^__mem(cpy|move)[^ ]*/memcpy/; s/ (_|qsort|msort|raise|pthread_|start_|clone|sub_|gsignal|\[)[^ ]*//g' |
        grep -v '^_' | sort
}

expected='after_exception main
after_longjmp main
after_signal on_other_stack
compares sorts main
memcpy copies main
sorts main
sweep handler after_signal on_other_stack
sweep recurses main
sweep tail_inner tail_outer main'

fast_graft record memory --in subject --in "$(gcc -print-file-name=libc.so.6)" -o whole -- ./subject
graft simulate whole --by caller --by instruction --json >whole.json
expect_equal "$(chains whole.json)" "$expected"
expect_equal "$(jq -c '[.callers[] | select(.chain[1] == "copies" and .l1d_misses > 900) | .call.line]' whole.json)" \
    "[$(grep -n 'memcpy(' "$here/callers.cc" | cut -d: -f1)]"
for table in functions callers instructions; do
    for key in misses write_misses cold_misses conflict_misses; do
        expect_equal "$(jq "[.${table}[].l1d_$key] | add" whole.json)" "$(jq ".l1d.$key" whole.json)"
    done
done

graft simulate --in subject --by caller --json -- ./subject >own.json
expect_equal "$(chains own.json)" "$(grep -v memcpy <<<"$expected")"

# A trace that starts inside a function lacks only the outer callers.
first=$(fast_graft record memory --in subject -o own -- ./subject && fast_graft view own |
    awk '$3 == "fetch" { count++ } $6 ~ /^sweep\+/ && !first { first = count } END { print first }')
graft simulate --in subject --start-after $((first + 50)) --by caller --json -- ./subject >late.json
chains late.json | has '^sweep$'
chains late.json | has '^sweep recurses main$'

graft simulate own --by caller --depth 2 | has 'sweep <- tail_inner \(callers.cc:[0-9]+\) <- \.\.\.$'
expect_error 2 'by caller' graft simulate own --depth 2
expect_error 2 'choose from data,caller,instruction' graft simulate own --by thread

# Stripped code is listed by instruction, with the addresses that objdump shows.
strip subject -o stripped
graft simulate --in stripped -- ./stripped >listing
address=$(awk '/ instruction$/ { getline; print $12; exit }' listing)
objdump -d stripped | has "^ *${address#0x}:.*movb"
has "$address  sub_[0-9a-f]+\+0x[0-9a-f]*  movb" listing
