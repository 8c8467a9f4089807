#!/usr/bin/env bash
# False sharing is told from true and from none, however the threads were scheduled.
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 -g -pthread "$here/sharing.c" -o subject

verdicts() {
    jq -r '.sharing[] | "\(.name) \(.is_false)"' "$@" | sort
}

expected='false_mostly true
false_on_heap true
false_plain true
false_with_reader true
true_and_false false
true_counter false
true_locked false
true_with_reader false'

fast_graft record memory --in subject -- ./subject
graft simulate --sharing --json >sharing.json
expect_equal "$(verdicts sharing.json)" "$expected"
expect_equal "$(jq '[.sharing[].writes] | . == (sort | reverse)' sharing.json)" true

# What the main thread wrote before the workers started does not count.
line=$(grep -n '++\*counter' "$here/sharing.c" | cut -d: -f1)
expect_equal "$(jq -c '.sharing[] | select(.name == "false_plain") |
    [.writes, ([.threads[].accesses[] | [.offset, .size, .writes, .field, .code.line]] | sort)]' sharing.json)" \
    "[40000,[[0,8,20000,\"first\",$line],[8,8,20000,\"second\",$line]]]"
graft simulate --sharing --limit 0 | has 'true_and_false \(global\): true sharing, and some false; 80000 writes'
graft simulate --sharing --limit 0 | has ' in false_on_heap \(sharing.c:[0-9]+\) \(heap\): false sharing'
expect_equal "$(jq -r '.sharing[].site.file // empty' sharing.json)" "$here/sharing.c"
graft simulate | has '^False sharing'
graft report | has '^False sharing'

# On one core, with libc's own calls and locks in the trace, and without a stored trace.
core=$(taskset -pc $$ | grep -oE '[0-9]+$')
taskset -c "$core" "$build/graft" simulate --in subject --in "$(gcc -print-file-name=libc.so.6)" --cores 1 --sharing \
    --json -- ./subject >one-core.json
expect_equal "$(verdicts one-core.json)" "$expected"

# Where joins do not tell that two threads ran in turn, the stack that one took over from the other still is not shared.
fast_graft simulate --in subject --sharing --json -- ./subject unjoined >unjoined.json
verdicts unjoined.json | has '^quiet_in_turn true$'
expect_equal "$(jq '[.sharing[] | select(.kind != "global") | .name]' -c unjoined.json)" '["false_on_heap"]'

# Padding ends the finding, and true sharing gets no note.
cat >padded.cc <<'END'
#include <atomic>
#include <thread>
struct { alignas(PADDING) volatile long count; } counters[2] __attribute__((aligned(64)));
alignas(64) std::atomic<long> total;
static void work(int which) { for (int i = 0; i < 50000; i++) counters[which].count++, total++; }
int main()
{
    counters[0].count = counters[1].count = 1;
    std::thread first(work, 0), second(work, 1);
    first.join(), second.join();
    work(0);
}
END
for padding in 8 64; do
    g++ -O2 -pthread -DPADDING=$padding padded.cc -o padded
    fast_graft record memory --in padded -o $padding -- ./padded
done
expect_equal "$(graft simulate 8 --sharing --json | jq -c '[.sharing[] | select(.is_false) | [.name, .writes]]')" \
    '[["counters",100000]]'
expect_equal "$(graft simulate 64 --sharing --json | verdicts)" 'total false'
expect_equal "$({ graft simulate 64 && graft report 64; } | grep -ci 'false shar' || true)" 0
