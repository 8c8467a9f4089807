#!/usr/bin/env bash
# Fifty runtimes in one process may need no TLS and no descriptor of their own.
. "$(dirname "$0")/../lib/harness.sh"

gcc -O2 "$programs/plugin_host.c" -o host
gcc -O2 -fPIC -c "$programs/plugin.c"
mkdir original counting shuffled
for number in {1..50}; do
    ld -shared --build-id --eh-frame-hdr -soname "$number.so" plugin.o -o "original/$number.so"
    fast_graft instrument counts "original/$number.so" -o "counting/$number.so"
    fast_graft optimize "original/$number.so" -o "shuffled/$number.so" --shuffle "$number"
done >/dev/null
readelf -d original/1.so | has STATIC_TLS
not grep -q FINI < <(readelf -d original/1.so)

for folder in original counting shuffled; do
    expect_equal "$(ulimit -n 16 && ./host $folder/*.so 2>&1)" 50
done
graft report --json | jq -e '[.functions[] | select(.name == "plugin_number" and .calls == 1).module] |
    unique | length == 50'
