#!/usr/bin/env bash
# Both runs read the same standard input, from a pipe or from the middle of a file.
. "$(dirname "$0")/../lib/application.sh"

command=(sh -c 'cksum >>sums; ./launcher 30 0')
seq 100000 >input
seq 100000 | bundle -- "${command[@]}"
expect_equal "$(<sums)" "$(cksum <input && cksum <input)"

rm sums
{ read -r _ && bundle -- "${command[@]}"; } <input
expect_equal "$(<sums)" "$(seq 2 100000 | cksum && seq 2 100000 | cksum)"

# A pipe that stays open and is never read holds nothing up.
mkfifo silent
bundle -- ./launcher 30 0 <>silent
