#!/usr/bin/env bash
# Samples have source lines, and inlined calls are stack frames, while their code still counts for its holder.
. "$(dirname "$0")/../lib/sampling.sh"

cat >inlines.c <<'C'
static inline __attribute__((always_inline)) void inner(void) {
    for (volatile int i = 0; i < 150000000; i++);
}
static inline __attribute__((always_inline)) void middle(void) {
    inner();
}
__attribute__((noipa)) void holder(void) {
    middle();
}
int main(void) { holder(); return 0; }
C
gcc -O2 -g inlines.c -o inlines
nm inlines | not grep ' inner$'
record env -- ./inlines
sources=(rec)
if perf record -q -e cpu-clock:u --call-graph dwarf,2048 -o perf.data ./inlines 2>/dev/null; then sources+=(perf.data); fi
for source in "${sources[@]}"; do
    fast_graft export "$source" --to folded -o folded
    expect_share ';main;holder;middle;inner[ ;]' 0.5
    fast_graft report "$source" --by line --json >lines
    jq -e '[.lines[] | select(.name == "inner")][0] | .line == 2 and (.file | endswith("/inlines.c")) and .inlined' lines
    jq -e '[.lines[] | select(.name == "middle")][0] | .line == 5 and .total_samples > .self_samples' lines
    jq -e '.samples == ([.lines[].self_samples] | add)' lines
done

graft report rec --json --tree >report.json
jq -e '.samples == ([.functions[].self_samples] | add) and all(.functions[]; .name != "inner")' report.json
jq -e '(.functions[] | select(.name == "holder").self_samples) >=
    (.inlined_functions[] | select(.name == "inner").self_samples)' report.json
jq -e '[.tree[] | select(.inlined).name] | index("middle") < index("inner")' report.json
graft report rec --by line | has '/inlines.c:2 in inner$'
fast_graft report rec --tree | has ' inner \(inlined\)$'

graft export rec --to pprof -o profile
HOME=$PWD go tool pprof -symbolize=none -top -lines profile | has 'inner .*/inlines.c:2 \(inline\)$'
expect_error 2 'by line' graft report rec --by line --tree
