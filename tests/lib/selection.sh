# shellcheck shell=bash
# Checks which functions the selection flags choose. Sourcing this builds selection/choices.cc as ./subject. Its
# functions are named here without their prefix "pick_", and $large lists those of at least 13 instructions.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

cat >elsewhere.c <<<'void pick_elsewhere(void) { __asm__ volatile(".rept 12; dec %%eax; .endr" ::: "eax"); }'
gcc -O2 -g -c elsewhere.c
g++ -O2 -g "$tests/selection/choices.cc" elsewhere.o -o subject

# shellcheck disable=SC2034
large="elsewhere fence global hidden internal local mangled protected weak"

short_names() { sed -nE 's/.*pick_([a-z]+).*/\1/p' | sort -u | paste -s -d ' '; }
sorted() { tr ' ' '\n' <<<"$*" | sort | paste -s -d ' '; }

# expect_selected NAMES OPTION...: expects the options to select exactly these functions, with no warning.
expect_selected() {
    expect_overruled "$1" "" "${@:2}"
}

# expect_overruled NAMES FLAGS OPTION...: as expect_selected, with a warning that each of these flags is overruled.
expect_overruled() {
    graft inspect "${file:-subject}" --json "${@:3}" >inspected.json 2>warnings
    expect_equal "$(sed -E "s/.* (--[a-z-]+) '.*' is overruled for .*/\1/" warnings | paste -s -d ' ')" "$2"
    expect_equal "$(jq -r '.functions[] | select(.selected).name' inspected.json | short_names)" "$(sorted "$1")"
}

# expect_reason FUNCTION PATTERN: expects the last expect_selected to have given such a reason for the function.
expect_reason() {
    jq -r --arg name "$1" '.functions[] | select(.name == $name).reason' inspected.json | has "$2"
}

# without NAME...: prints the functions of $large other than these.
without() { tr ' ' '\n' <<<"$large" | grep -vxF "$(printf '%s\n' "$@")" | paste -s -d ' '; }
