#!/usr/bin/env bash
# A call whose first target is a rare one is soon counted in line all the same, and no count is lost by the change.
. "$(dirname "$0")/../lib/harness.sh"

cat >calls.c <<'END'
volatile int total;
__attribute__((noipa)) void early(void) { total += 1; }
__attribute__((noipa)) void late(void) { total += 2; }
__attribute__((noipa)) void run(void (*callee)(void), int times) { while (times--) callee(); }
int main(void) { run(early, 100); run(late, 100000); run(early, 5); }
END
gcc -O1 calls.c -o calls
graft instrument counts calls -o counting
valgrind -q --tool=cachegrind --cache-sim=no --cachegrind-out-file=work.out ./counting
expect_true "$(awk '$1 == "summary:" { print $2 }' work.out) < 30 * 100000"
graft export graft.data --to fdata -o calls.fdata
expect_equal "$(awk '$2 == "run" && $5 != "run" && $6 == 0 { print $5, $8 }' calls.fdata | sort | xargs)" \
    'early 105 late 100000'
