#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

field() { graft inspect "$1" --json | jq -r ".$2"; }

gcc -O2 "$programs/call_chain.c" -o original
hash=$(sha256sum original | cut -d ' ' -f 1)
graft optimize original -o optimized --save-profile profile -- ./original >/dev/null
graft optimize original -o shuffled --shuffle 7 >/dev/null
graft instrument counts original -o counting >/dev/null

for file in optimized shuffled counting; do
    expect_equal "$(field $file original_sha256) $(field $file original_build_id)" "$hash $(build_id original)"
    expect_equal "graft $(field $file graft_version)" "$(graft --version)"
    graft inspect $file | has "^original's SHA-256 +$hash$"
    readelf -nW $file | has "Graft original-sha256=$hash\s"
done
expect_equal "$(field shuffled profile_sha256) $(field shuffled 'options[]')" 'null --shuffle=7'
expect_equal "$(field counting command)" 'instrument counts'

# The profile's hash is that of the saved profile, and changes with the counts.
field profile profile_sha256 | has '^[0-9a-f]{64}$'
graft inspect profile | has "^profile's SHA-256 +$(field optimized profile_sha256)$"
graft optimize original -o doubled --profile profile --profile profile >/dev/null
not test "$(field doubled profile_sha256)" = "$(field optimized profile_sha256)"

for tool in strip eu-strip llvm-strip 'llvm-objcopy --strip-sections'; do
    cp optimized stripped
    $tool stripped
    readelf -n stripped | has '^ +Graft '
    diff <(graft inspect optimized --json) <(graft inspect stripped --json)
done

# A file that had no section headers gets a note too.
llvm-objcopy --strip-sections original bare
graft optimize bare -o bare-shuffled --shuffle 1 >/dev/null
readelf -n bare-shuffled | has '^ +Graft '

# So does one with too little room for one more program header.
gcc -O2 -D_GNU_SOURCE -DOFFSET_IN_NOTE -Wl,-z,noseparate-code "$tests/layout/own_notes.c" -o cramped
graft optimize cramped -o cramped-shuffled --shuffle 1 >/dev/null
expect_equal "$(readelf -lW cramped-shuffled | grep -c ' NOTE ')" "$(readelf -lW cramped | grep -c ' NOTE ')"
strip cramped-shuffled
expect_equal "$(field cramped-shuffled command)" optimize
