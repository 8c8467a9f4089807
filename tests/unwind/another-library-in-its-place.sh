#!/usr/bin/env bash
# After dlclose, a library at the same address gets its own rules, with or without a build ID.
. "$(dirname "$0")/../lib/libgraft.sh"

with_libgraft unwind_plugins
for id in sha1 none; do
    for size in 200 1000; do
        gcc -O2 -shared -fPIC -DFRAME_SIZE=$size -Wl,--build-id=$id "$programs/unwind_plugin.c" -o "$size.so"
    done
    ./unwind_plugins ./200.so ./200.so ./1000.so ./200.so ./1000.so | uniq -c >walks
    has '^ *5 0x[0-9a-f]+ whole read$' walks
done
