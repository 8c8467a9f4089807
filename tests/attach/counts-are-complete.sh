#!/usr/bin/env bash
. "$(dirname "$0")/../lib/attaching.sh"

# gzip has its input only once Graft is attached, so nearly all of its work lies behind that.
gzip=$(command -v gzip)
head -c 150000 "$(command -v bash)" >input
mkfifo pipe
"$gzip" -c <pipe >attached.gz &
subject=$!
exec 7>pipe
wait_for grep -q '^0 0x0 ' "/proc/$subject/syscall"
attach counts -o attached.data --in "$gzip"
cat input >&7
exec 7>&-
wait "$subject"
wait "$recorder"
graft record counts --exact -o whole.data --in "$gzip" -- "$gzip" -c < <(cat input) >whole.gz
cmp attached.gz whole.gz

instructions() {
    graft report "$1" --json | jq .instructions
}
share="$(instructions attached.data) / $(instructions whole.data)"
echo "share of instructions: $share"
expect_true "$share > 0.998 && $share <= 1"
