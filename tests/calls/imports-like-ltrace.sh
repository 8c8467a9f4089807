#!/usr/bin/env bash
# The library calls of real programs, with their strings and results, are those that ltrace sees.
# labels: real long
. "$(dirname "$0")/../lib/tracing.sh"

only_for_ltrace=()

# compare THREADS COMMAND...
compare() {
    readelf -rW "$(type -P "$2")" | awk '/JUMP_SLOT/ { sub(/@.*/, "", $5); print $5 }' >plt-names
    ltrace -f -s 256 -o theirs "${@:2}" "${only_for_ltrace[@]}" >expected
    fast_graft record calls --imports --values auto -- "${@:2}" >output
    cmp expected output
    graft view --json >ours
    python3 "$here/compare_with_ltrace.py" theirs ours plt-names >compared
    jq -e ".threads == $1 and .calls > 300 and .strings > 100 and .results > 200" compared >/dev/null
}

# Git rereads files that are as new as its index, and would write a new index. ltrace does not escape the quotes of hints.
export HOME=$scratch GIT_CONFIG_NOSYSTEM=1 GIT_OPTIONAL_LOCKS=0
git init -q repository
echo one | tee repository/{changed,kept} >/dev/null
touch -d '1 hour ago' repository/*
git -C repository add .
git -C repository -c user.name=Name -c user.email=name@example.org commit -qm 'Add two files'
echo two | tee -a repository/{changed,new} >/dev/null

compare 1 ls -l repository
compare 1 git -C repository -c advice.statusHints=false status

# ltrace may kill a program whose threads meet its breakpoints at once.
only_for_ltrace=(in-turns)
gcc -O2 -pthread "$here/threads_call_libraries.c" -o subject
compare 4 ./subject
