#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/tracing.sh"

read_trace() {
    python3.11 "$tests/lib/read_traces.py" "$@"
}

build_accesses gcc
graft record memory --physical -- ./accesses 2>/dev/null
fast_graft view >records
graft export --to drmemtrace -o traces
graft export --to drmemtrace -o traces/
read_trace drmemtrace traces/* | cmp - <(awk '$3 != "time" { print $3, $4, $5 }' records)

# A `rep` instruction comes again for each round.
graft export --to champsim -o trace.champsim
graft export --to champsim -o trace.champsim.gz
zcat trace.champsim.gz | cmp trace.champsim -
read_trace champsim trace.champsim | awk '$1 != "fetch" || $2 != last { print } $1 == "fetch" { last = $2 }' >ours
tac records | awk '
    $3 ~ /load|store/ { print $3, $4 }
    $3 == "fetch" {
        kind = $7 == "ret" ? "return" : $7 == "call" ? "call" : $7 == "jmp" ? "jump" : $7 ~ /^j/ ? "branch" : "plain"
        if (kind ~ /call|jump/ && $8 !~ /^0x[0-9a-f]+$/) kind = "indirect-" kind
        print "fetch", $4, kind, kind == "branch" ? $8 == following : kind != "plain"
        following = $4
    }' | tac | cmp ours -

# A direct call to code that is not traced starts a window.
graft record memory --function-restrict '^_start$' -- ./accesses
graft export --to drmemtrace -o traces
read_trace drmemtrace traces/* | has '^window 1$'

# A branch that a signal follows did not go to the handler.
gcc -O2 -x c -o spin - <<'END'
#include <signal.h>
#include <sys/time.h>
static volatile sig_atomic_t signals;
static void on_alarm(int number) { signals++; }
int main(void)
{
    signal(SIGALRM, on_alarm);
    for (int i = 0; i < 3; i++)
        for (setitimer(ITIMER_REAL, &(struct itimerval){{0}, {0, 100}}, 0); signals == i;)
            __builtin_ia32_pause();
}
END
graft record memory --in spin -- ./spin
graft export --to drmemtrace -o traces
read_trace drmemtrace traces/* >ours
expect_equal "$(grep -c '^signal$' ours)" 3
has '^signal-return$' ours
graft export --to champsim -o trace.champsim
handler=$(fast_graft view | awk '$6 == "on_alarm+0x0" { address = $4 } END { print address }')
read_trace champsim trace.champsim | grep -B1 "^fetch $handler " | awk '/branch 1$/' >ours
expect_equal "$(cat ours)" ''

build_cases -pie
graft record memory --in cases -- ./cases threads 1000
graft export --to drmemtrace -o traces
expect_equal "$(find traces -type f | wc -l)" 4
graft export --to champsim -o one 2>&1 | has 'choose another with --thread'
thread=$(total graft.data '.threads[0].thread')
graft export --to champsim -o one --thread "$thread"
expect_equal $(($(wc -c <one) / 64)) "$(total graft.data '.threads[0].instructions')"

touch traces/notes.txt
expect_error 1 'left alone' graft export --to drmemtrace -o traces
expect_error 1 'never overwrites' graft export --to champsim -o cases --thread "$thread"
expect_error 1 'choose from drmemtrace, champsim' graft export --to pprof -o profile
