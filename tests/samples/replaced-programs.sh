#!/usr/bin/env bash
# A program that is overwritten or removed during the recording keeps its own stacks and names.
# labels: slow long
. "$(dirname "$0")/../lib/sampling.sh"

spinner -DHEAVY=successor -O0 -o second
for launcher in "${launchers[@]}"; do
    record "$launcher" -- sh -c 'cp spinner same; ./same; cp second same; ./same; : >same'
    expect_share '^_start.*main;heavy;spin' 0.15 0.6
    expect_share '^_start.*main;successor;spin' 0.15 0.6

    record "$launcher" -- sh -c 'cp spinner gone; ./gone; rm gone'
    expect_share '^_start.*main;heavy;spin' 0.4
done

# A large file is not kept in memory, so its names are lost with it.
truncate -s 8M spinner
record env -- sh -c 'cp spinner large; ./large; : >large; ./second'
expect_share '^_start.*main;successor;spin' 0.15 0.6
expect_share '^sub_' 0.25 0.75

# Stacks end at a large library that is cut short under them.
for launcher in "${launchers[@]}"; do
    gcc -O2 -fPIC -shared -DLIBRARY "$here/cuts_library.c" -o large.so
    gcc -O2 "$here/cuts_library.c" ./large.so -Wl,-z,now -o cutter
    truncate -s 8M large.so
    record "$launcher" -- ./cutter large.so
    expect_share ';cut;work' 0.2
done
