#!/usr/bin/env bash
# The page of a memory trace takes the simulator's options, and has its tables of causes.
. "$(dirname "$0")/../lib/html_reports.sh"

gcc -O2 -g -pthread "$tests/memory/sharing.c" -o subject
objcopy --redefine-sym 'true_counter=<img src=x>' subject
record_subject memory
machine=(--l1d '1K,2,32' --l2 '64K,4,64' --dtlb '8,2' --cores 2 --policy fifo --prefetch nextline --warm-up 10)
graft report --html page.html "${machine[@]}"
fast_graft simulate --json --by data --by caller --depth 5 --by instruction --sharing "${machine[@]}" >expected.json
drive_page <<'END'
const byMisses = rows => [...rows].sort((a, b) => b.l1d_misses - a.l1d_misses);
const misses = {L1D: 'l1d_misses', writes: 'l1d_write_misses', cold: 'l1d_cold_misses', capacity: 'l1d_capacity_misses',
                conflict: 'l1d_conflict_misses', coherence: 'l1d_coherence_misses', LL: 'll_misses'};
same(textOf('#machine'), 'Simulated with 2 cores, FIFO replacement, next-line prefetching, a warm-up of 10 instructions.');
same(rowsOf('#levels').slice(1, 3).map(row => row.shape),
     ['1 KiB in lines of 32 B, 2 ways', '64 KiB in lines of 64 B, 4 ways']);
tableEquals('#levels', ['l1i', 'l1d', 'l2', 'll', 'itlb', 'dtlb', 'stlb'].map(
                key => ({write_misses: '', cold_misses: '', coherence_misses: '', ...expected[key]})),
            {writes: 'write_misses', cold: 'cold_misses', coherence: 'coherence_misses'});
tableEquals('#owners', byMisses(expected.data), {kind: 'kind', L2: 'l2_misses', DTLB: 'dtlb_misses', ...misses});
tableEquals('#fields', byMisses(expected.data.flatMap(row => row.fields ?? [])), misses);
tableEquals('#callers', byMisses(expected.callers), misses);
tableEquals('#instructions', byMisses(expected.instructions), {text: 'text', ...misses});
tableEquals('#sharing', expected.sharing.map(line => ({...line, verdict: `${!line.is_false} sharing`,
                name: line.site ? `${line.name} (sharing.c:${line.site.line})` : line.name})),
            {data: 'name', line: 'address', verdict: 'verdict', writes: 'writes', 'false contention': 'false_contention'});
holds(textOf('#callers'), ' ← main (sharing.c:');
holds(textOf('#sharing'), '<img src=x>');
same(every('img'), []);

searchFor('false_on_heap');
holds(rowsOf('#owners')[0].data, 'false_on_heap (sharing.c:');
searchFor('module:subject');
same([rowsOf('#owners')[0].module, rowsOf('#fields').length > 0], ['subject', true]);
searchFor('false_plain');
same(rowsOf('#shared-accesses').map(row => `${row.bytes} ${row.field} ${row.writes}`).sort(),
     ['0-7 first 20,000', '8-15 second 20,000']);
END

tar -xf "$tests/formats/version-1.tar.xz"
write_page "$(find . -type d -name memory)"
drive_page <<'END'
holds(textOf('main'), 'from an older Graft');
same([one('#owners'), rowsOf('#callers').length > 0], [null, true]);
END
open_pages

expect_error 2 '--l2 goes with --html and a .memory. recording' graft report --l2 1M,8,64
expect_error 2 '--l1d needs SIZE,WAYS,LINE' graft report --html other.html --l1d 3
expect_error 1 'no physical addresses' graft report --html other.html --physical
record_subject counts
expect_error 2 '--cores goes with --html and a .memory. recording' graft report --html other.html --cores 2
not test -e other.html
