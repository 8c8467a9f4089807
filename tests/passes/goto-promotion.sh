#!/usr/bin/env bash
# A computed goto gets a guard for its usual label, which keeps r11 and the red zone. It gets none where flags are live.
. "$(dirname "$0")/../lib/passes.sh"

optimize_to with
optimize_to without --disable-pass call-promotion
guard='lea +-0x80\(%rsp\),%rsp; push +%r11;[^;]*; cmp[^;]*; pop +%r11;[^;]*; jne[^;]*; add +.0x1abe1'
[[ $(code_of with has_usual_label) =~ $guard ]] || fail "the usual label does not follow a guard"
[[ $(code_of without has_usual_label) != *cmp* ]] || fail "the guard is not due to call-promotion"
[[ $(code_of with passes_flags_to_label) == *jmp* ]] || fail "the jump that passes flags was not copied"
[[ $(code_of with passes_flags_to_label) != *cmp* ]] || fail "a guard overwrites live flags"

# At a fixed address the guard needs no register.
gcc -O2 -no-pie "$here/main.c" "$here/shapes.S" -o subject
rm -r graft.data
graft record counts -- ./subject 0 >/dev/null
optimize_to fixed
[[ $(code_of fixed has_usual_label) =~ \(%rdi\),%r11\;\ cmpq\ +\$ ]] || fail "no plain comparison at a fixed address"
