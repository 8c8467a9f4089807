#!/usr/bin/env bash
# More functions are loaded, over time, than events have numbers for.
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 -D_GNU_SOURCE "$here/reloading_host.c" -o host
for number in {1..15000}; do
    echo "filler$number: .cfi_startproc; mov \$$number, %eax; ret; .cfi_endproc"
done >fillers.s
gcc -O2 -fPIC -shared -DNAME=in_first "$here/calling_plugin.c" fillers.s -Wl,-z,noexecstack -o first.so
gcc -O2 -fPIC -shared -DNAME=in_other "$here/calling_plugin.c" -o other.so
fast_graft record calls --min-instructions 0 -- ./host 300 ./first.so ./other.so >/dev/null
expect_true "$(graft inspect first.so --min-instructions 0 | grep -c 'yes .*filler') * 300 > 2^22"
expect_counts in_first=300 in_other=300 called_back=600
