#!/usr/bin/env bash
# A window of time or a count cuts an export, a report and a simulation to the records that `view` shows there.
. "$(dirname "$0")/../lib/tracing.sh"

# fetches OPTION...: the addresses of the instructions in a ChampSim export.
fetches() {
    fast_graft export --to champsim -o trace "$@"
    od -An -v -w64 -tx8 trace | awk '{ sub(/^0*/, "0x", $1); print $1 }'
}

viewed() {
    fast_graft view "$@" | awk '$3 == "fetch" { print $4 }'
}

gcc -O2 -x c -o subject - <<'END'
static volatile long cells[4096];
int main(void)
{
    for (unsigned long i = 0, x = 1; i < 3000000; i++, x = x * 6364136223846793005 + 1)
        cells[x >> 52] += cells[i % 4096];
}
END
fast_graft record memory --in subject -- ./subject
instructions=$(fast_graft simulate --json | jq .l1i.accesses)
expect_true "$(grep -ao GRAFTFRM graft.data/*.trace | wc -l) > 2" # chunks, so that there is something to seek over

for skip in 1000 30000001; do
    viewed --skip $skip --limit 5000 >expected
    fetches --skip $skip --limit 5000 | cmp - expected
done
viewed --limit 3000 | sed -n 101,1100p >expected
fetches --start-after 100 --stop-after 1000 | cmp - expected
graft export --to drmemtrace -o traces --start-after 100 --stop-after 1000
python3.11 "$tests/lib/read_traces.py" drmemtrace traces/* | awk '$1 == "fetch" { print $2 }' | cmp - expected

# The window from one time marker to the next is the stretch between them.
fast_graft view --skip 30000000 --limit 600000 | awk '$3 == "time" { print $1, $4 }' >marks
{ read -r first from && read -r end until; } <marks
viewed --skip "$first" --limit $((end - first)) >expected
window=(--from "${from}s" --until "${until}s")
viewed "${window[@]}" | cmp - expected
fetches "${window[@]}" | cmp - expected
expect_equal "$(graft report --json "${window[@]}" | jq .instructions)" "$(wc -l <expected)"
expect_equal "$(graft simulate --json "${window[@]}" | jq .l1i.accesses)" "$(wc -l <expected)"
expect_equal $(($(fast_graft simulate --json --until "${from}s" | jq .l1i.accesses) +
    $(fast_graft simulate --json --from "${from}s" | jq .l1i.accesses))) "$instructions"

script -qec "$build/graft export --to champsim -o trace --stop-after 200000" /dev/null | has '\[#*\.*\] exporting'

for format in champsim drmemtrace; do
    expect_error 1 'no instruction in that window' graft export --to $format -o nothing --from 9999s
    expect_equal "$(find . -name 'nothing*')" ''
done
expect_error 2 'count either records' graft export --to champsim -o trace --skip 1 --stop-after 1
expect_error 2 'a recording' graft simulate --from 1s -- ./subject
