#!/usr/bin/env bash
# With the old .eh_frame cut out, each unwinder still passes through both an original and a copy, also after `strip`.
. "$(dirname "$0")/../lib/harness.sh"

g++ -O2 "$tests/layout/many_frames.cc" -o subject
graft optimize subject --shuffle 1 --function-restrict '^middle$' -o rewritten >/dev/null
strip --keep-symbol main --keep-symbol innermost rewritten
not grep -q old_frames rewritten

# An empty name stands for libgcc.
for unwinder in '' libunwind.so.8 "$(clang -print-file-name=libunwind.so.1)"; do
    LD_PRELOAD=$unwinder ./rewritten 2>&1 | diff <(LD_PRELOAD=$unwinder ./subject 2>/dev/null) -
done

gdb -q -batch -ex 'break innermost' -ex run -ex bt -ex 'generate-core-file core' ./rewritten 2>&1 | has '^#2 .* main '
eu-stack --core core --executable rewritten | has '^#2 .* main$'
valgrind -q --tool=massif --massif-out-file=heap --threshold=0 --detailed-freq=1 ./rewritten >/dev/null
has ' main \(' heap
