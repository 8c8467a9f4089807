#!/usr/bin/env bash
# Of a function's several symbols, reports show the one that its callers write, and patterns match what is shown.
. "$(dirname "$0")/../lib/harness.sh"

gcc -O1 -x c - -o subject <<<'volatile int count;
#define FUNCTION(name) __attribute__((noinline)) void name(void) { count += __COUNTER__; }
FUNCTION(PMPI_Send) void MPI_Send(void) __attribute__((weak, alias("PMPI_Send")));
FUNCTION(release) void crelease(void) __attribute__((alias("release")));
FUNCTION(__heat_grid_MOD_relax) FUNCTION(_QMmeshPrefine) FUNCTION(wave_mp_step_) FUNCTION(add_mp_digits)
int main(void) {
    MPI_Send(), release(), __heat_grid_MOD_relax(), _QMmeshPrefine(), wave_mp_step_(), add_mp_digits();
    return 0;
}'

names() { graft report --json | jq -r '[.functions[].name] | sort | join(" ")'; }
for kind in calls counts memory; do
    fast_graft record $kind --in subject --function-restrict 'Send|release|digits|^heat_grid::|_QM|wave' -- ./subject
    expect_equal "$(names)" 'MPI_Send add_mp_digits heat_grid::relax mesh::refine release wave::step'
done

graft inspect "$(gcc -print-file-name=libc.so.6)" --json | jq -r '.functions[].name' >libc-names
has '^free$' libc-names
not grep -E '^(cfree|open64|llseek)$|@@' libc-names
