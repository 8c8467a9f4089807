#!/usr/bin/env bash
# A location keeps its name when another plug-in takes its address, and never gets a name from another build.
. "$(dirname "$0")/../lib/libgraft.sh"

with_libgraft late_names -O0 -lgraft-symbolize
for id in sha1 none; do
    for name in first other; do
        gcc -O0 -g -shared -fPIC -Wl,--build-id=$id -x c - -o $name.so <<<"
            static void $name(void (*call)(void)) { call(); } void (*entry)(void (*)(void)) = $name;"
    done
    ./late_names true ./first.so ./other.so ./first.so >stacks
    expect_equal "$(cut -d ' ' -f 1 stacks | sort -u | wc -l)" 1
    expect_equal "$(cut -d ' ' -f 2,3 stacks | xargs)" 'first:2 main other:2 main first:2 main'

    # Two folders hold plug-ins of one name and one age.
    mkdir -p a b
    cp first.so a/plugin.so
    cp other.so b/plugin.so
    touch -d yesterday a/plugin.so b/plugin.so
    ./late_names true a ./plugin.so ../b ./plugin.so >stacks
    expect_equal "$(cut -d ' ' -f 2 stacks | xargs)" 'first:2 other:2'

    touch -d yesterday first.so other.so # as in a reproducible build
    ./late_names 'cp -p other.so first.so' ./first.so ./other.so >stacks
    expect_equal "$(cut -d ' ' -f 2 stacks | xargs)" '??:0 other:2'
done
