#!/usr/bin/env bash
# Stacks go on through assembly without unwind information where its instructions tell how, and are cut elsewhere.
. "$(dirname "$0")/../lib/sampling.sh"

recorder_build=graft
gcc -O2 -fno-omit-frame-pointer "$here/calls_leaves.c" "$here/leaves.S" -o leaves
readelf --debug-dump=frames leaves | not grep "pc=$(nm leaves | awk '$3 == "frameless" { print $1 }')"
record env -- ./leaves
for leaf in frameless saves_registers leaves_by_register keeps_frame_pointer passes_on_stack; do
    expect_true "$(samples ";${leaf}[ ;]") > 0"
    expect_equal "$(samples "^_start;.*;main;caller;${leaf}[ ;]")" "$(samples ";${leaf}[ ;]")"
done
expect_true "$(samples '^\[cut stack\];opaque[ ;]') > 0"
expect_equal "$(samples 'innocent;|main;opaque')" 0
graft report rec | has ' cut before the outermost frame'
expect_equal "$(samples '^\[cut stack\];moves_return_address')" 0
report_holds '.cut_stacks == .samples' rec --function '^opaque$'
report_holds '.cut_stacks == 0' rec --function '^frameless$'

gcc -O2 -x c - -o multiplies -lgmp <<'C'
#include <gmp.h>
#include <time.h>
int main(void)
{
    mpz_t number, root;
    mpz_inits(number, root, NULL);
    while (clock() < CLOCKS_PER_SEC / 4) {
        mpz_fac_ui(number, 5000);
        mpz_sqrt(root, number);
    }
}
C
record env -- ./multiplies
expect_share '^_start;.*;main;__gmpz_' 0.85
