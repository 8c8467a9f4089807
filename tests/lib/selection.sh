# shellcheck shell=bash
# For tests of selection, on programs/choices.cc. Its functions are named here without their "pick_".
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

cat >elsewhere.c <<<'void pick_elsewhere(void) { __asm__ volatile(".rept 12; dec %%eax; .endr" ::: "eax"); }'
gcc -O2 -g -c elsewhere.c
g++ -O2 -g "$tests/selection/choices.cc" elsewhere.o -o subject

# shellcheck disable=SC2034
large="elsewhere fence global hidden internal local mangled protected weak"

short_names() { sed -nE 's/.*pick_([a-z]+).*/\1/p' | sort -u | paste -s -d ' '; }
sorted() { tr ' ' '\n' <<<"$*" | sort | paste -s -d ' '; }

# expect_selected NAMES OPTION...: and no warning.
expect_selected() {
    graft inspect "${file:-subject}" --json "${@:2}" >inspected.json 2>warnings
    expect_equal "$(<warnings)" ""
    expect_equal "$(jq -r '.functions[] | select(.selected).name' inspected.json | short_names)" "$(sorted "$1")"
}

# expect_reason FUNCTION PATTERN: in the last inspection.
expect_reason() {
    jq -r --arg name "$1" '.functions[] | select(.name == $name).reason' inspected.json | has "$2"
}

# without NAME...: the large functions but those.
without() { tr ' ' '\n' <<<"$large" | grep -vxF "$(printf '%s\n' "$@")" | paste -s -d ' '; }
