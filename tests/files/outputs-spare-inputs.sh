#!/usr/bin/env bash
# No output takes the place of a profile, a recording's file, a debug file or a file of the training command.
. "$(dirname "$0")/../lib/refusals.sh"

gcc -O2 -g "$programs/endings.c" -o subject
objcopy --only-keep-debug subject subject.debug
objcopy --strip-all --add-gnu-debuglink=subject.debug subject
gcc -O2 -fPIC -shared "$programs/plugin.c" -o libneeded.so
gcc program.c -Wl,--no-as-needed "$PWD/libneeded.so" -o driver
printf '#!/bin/sh\n./subject return 1\n' >script
chmod +x script
fast_graft record counts -o counts -- ./subject return 1
fast_graft record counts -o counts -- ./subject return 1
fast_graft export counts --to fdata -o subject.fdata
fast_graft report counts | has ' work'
modules=(counts/*.module)
ln subject.fdata hard-link
ln "${modules[0]}" linked-module
ln -s counts soft-link
state() { find . -type f ! -name 'error.*' -exec cksum {} + | sort; }
before=$(state)

for output in subject.fdata hard-link; do
    expect_refusal "$output: is the input itself" graft optimize subject --profile subject.fdata -o $output
done
for output in "${modules[0]}" counts/*.tally "soft-link/${modules[0]#*/}" linked-module; do
    expect_refusal "$output: would damage the recording" graft optimize subject --profile counts -o "$output"
    expect_refusal "$output: would damage the recording" graft export counts --to fdata -o "$output"
done
expect_refusal 'linked-module: would damage the recording' graft report counts --html linked-module

expect_refusal ".*is the input's debug file" graft optimize subject --shuffle 1 -o subject.debug
expect_refusal ".*is the input's debug file" graft instrument counts subject -o subject.debug
expect_refusal 'subject.debug: .*another ELF file' graft export counts --to lcov -o subject.debug
expect_refusal 'subject.debug: .*another ELF file' graft report counts --html subject.debug

for case in 'script ./script' 'script sh script' 'driver env ./driver' 'libneeded.so ./driver'; do
    read -ra words <<<"$case"
    expect_refusal "${words[0]}: is a file of the training command" graft optimize subject -o "${words[0]}" -- "${words[@]:1}"
done

expect_refusal 'counts.old: is an input, and would be lost' graft merge counts.old -o counts
expect_equal "$(state)" "$before"

# An earlier result is no input.
graft optimize subject -o optimized -- ./script
graft optimize subject -o optimized -- ./script
