#!/usr/bin/env bash
# Refreshing optimizes a new build from the trained profile, with the options of the first.
. "$(dirname "$0")/../lib/bundles.sh"
build_application
make_bundle bundle --disable-pass splitting --max-functions 4 --function-exclude '^main$' --linkage global,local,unknown
make_system
echo mine >bundle/notes.txt

before=$(snapshot bundle) inode=$(stat -c %i bundle)
expect_equal "$(in_system refresh bundle --install --json | jq -c '[.files[] | .refreshed, .installed]')" \
    '[false,true,false,true]'
expect_equal "$(snapshot bundle) $(stat -c %i bundle)" "$before $inode"

cp -a bundle first
build_library later -DLATER
cp --remove-destination later "$system$library"
expected=$(build_library "$library" -DLATER && "$program" 77)
in_system refresh bundle --install --json 2>err | jq -e '[.files[].matched_share | values] | length == 1 and .[0] > 0.5'
expect_equal "$(cat err)" ""
expect_equal "$(states --root "$system")" "current+ current+"
expect_equal "$("$system$program" 77)" "$expected"
diff -r first/profiles bundle/profiles
has mine bundle/notes.txt
graft optimize later -o by-hand --profile bundle/profiles/libwork* --allow-stale --disable-pass splitting \
    --max-functions 4 --function-exclude '^main$' --linkage global,local,unknown &>/dev/null
cmp by-hand "$system$library"
in_system uninstall bundle >/dev/null
cmp later "$system$library"

# A library is followed to its new name, with the soname's link or before there is one.
for version in 1.9 1.10; do
    rm "$system$app"/lib/*
    build_library "$system$app/lib/libwork.so.$version" "-Wl,--build-id=0x${version/./}0000${version/./}"
    [[ $version == 1.10 ]] || ln -s libwork.so.$version "$system$app/lib/libwork.so.1"
    expect_equal "$(states --root "$system")" "current missing"
    in_system refresh bundle | has "libwork.so.$version, formerly .*: refreshed"
    expect_equal "$(ls "bundle/root$app/lib")" libwork.so.$version
done

# A file that cannot be optimized stays stale, and holds up no other.
echo 'a script now' >"$system$program"
before=$(snapshot bundle)
expect_error 1 "$program" in_system refresh bundle
expect_equal "$(snapshot bundle)" "$before"
build_library "$system$app/lib/libwork.so.1.10" -DLATER
expect_status 1 in_system refresh bundle --install &>/dev/null
expect_equal "$(states --root "$system")" "stale current+"

edit_manifest '.options += ["--from-the-future"]'
expect_error 1 'from-the-future.*newer Graft' in_system refresh bundle
