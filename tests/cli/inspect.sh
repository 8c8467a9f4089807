#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

gcc -O2 "$programs/restartable.c" -o subject
strip subject -o stripped
address=$(address_of attempt)
size=$(nm -S -t d subject | awk '$4 == "attempt" { print $2 + 0 }')

# entry NAME FILE OPTION...
entry() {
    graft inspect --json "${@:2}" | jq -r --arg name "$1" '.functions[] | select(.name == $name) |
        "\(.address) \(.size) \(.movable) \(.selected) \(.reason)"'
}

expect_equal "$(entry attempt subject --min-instructions 0)" "$address $size true true no rule leaves it out"
expect_equal "$(entry "sub_${address#0x}" stripped --min-instructions 0)" "$address $size true true no rule leaves it out"
entry is_aborted subject | has ' false false holds a restartable sequence$'
entry attempt subject --function-exclude '^att' | has ' true false matches --function-exclude$'
entry attempt subject --function-restrict '^main$' | has ' true false does not match --function-restrict$'

graft inspect subject --min-instructions 0 >table
has "^ +$address +$size +yes +yes +attempt$" table
has ' no +is_aborted: holds a restartable sequence$' table
has "^$(grep -c ' yes ' table) of $(grep -c '^ *0x' table) functions can move" table

g++ -O2 -std=c++14 "$programs/exceptions.cc" -o mangled
for pattern in '^_Z7throweri$' '^thrower\(int\)$'; do
    entry 'thrower(int)' mangled --function-exclude "$pattern" | has ' true false '
done

diff <(graft inspect gzip) <(graft inspect "$(command -v gzip)")
expect_error 1 'absent: no such file, here or on PATH' graft inspect absent
