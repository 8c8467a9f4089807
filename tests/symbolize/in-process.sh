#!/usr/bin/env bash
# The library names the frames of its own process, whatever becomes of the files that were loaded.
. "$(dirname "$0")/../lib/debug_info.sh"

. "$tests/lib/libgraft.sh"
with_libgraft symbolize_plugins -g -lgraft-symbolize
plugin() { gcc -O2 -g -shared -fPIC -DRELAY="$1" "$programs/unwind_plugin.c" -o "$1.so" "${@:2}"; }
names() { cut -d ' ' -f 2- | xargs; }

for id in sha1 none; do
    plugin first -Wl,--build-id=$id
    plugin other -Wl,--build-id=$id
    ./symbolize_plugins load ./first.so show load ./other.so show load ./first.so show >shown
    expect_equal "$(names <shown)" 'show:15 first:13 show:15 other:13 show:15 first:13'

    cp first.so same.so
    ./symbolize_plugins load ./same.so show load ./first.so run 'cp other.so same.so' load ./same.so show >shown
    expect_equal "$(names <shown)" 'show:15 first:13 show:15 other:13'

    expect_equal "$(./symbolize_plugins load ./first.so cd / show | names)" 'show:15 first:13'
    expect_equal "$(/lib64/ld-linux-x86-64.so.2 ./symbolize_plugins load ./first.so show | names)" 'show:15 first:13'

    cp symbolize_plugins doomed
    expect_equal "$(./doomed load ./first.so run 'rm doomed; mv other.so first.so' show | names)" 'show:15 ?:0'
done
