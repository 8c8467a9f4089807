# shellcheck shell=bash
# Makes small bundles for the tests of `graft run`. Their files print "optimized" or "stock", and their own paths.
#
#     bundle_witness            builds app/witness, and the bundle `fast` for it
#     check_running RUNNER...   checks a whole application; RUNNER is a command that starts Graft, such as as_user
. "$(dirname "${BASH_SOURCE[0]}")/users.sh"

# Graft keeps its cache of hashes in the scratch folder, and the tests' own cache stays where it is.
GRAFT_TEST_CACHE=$("$root/scripts/cache-folder")
export GRAFT_TEST_CACHE XDG_CACHE_HOME=$scratch

# build_witness OUT [FLAG...]
build_witness() {
    mkdir -p "$(dirname "$1")"
    gcc -O2 -D_GNU_SOURCE "$tests/run/witness.c" -o "$@"
}

# make_bundle DIR FILE... -- COMMAND...
make_bundle() {
    local folder=$1 named=()
    while shift && [[ $1 != -- ]]; do named+=(--in "$1"); done
    fast_graft optimize -o "$folder" "${named[@]}" "$@" &>bundle.log || fail "$(cat bundle.log)"
}

bundle_witness() {
    build_witness app/witness
    make_bundle fast app/witness -- app/witness
}

# expect_quietly EXPECTED COMMAND...: expects that output, and nothing on standard error.
expect_quietly() {
    expect_equal "$("${@:2}" 2>&1)" "$1"
}

# The plugin is opened by its path. It needs a system library and then one that only its own $ORIGIN leads to.
# shellcheck disable=SC2016
bundle_application() {
    build_witness app/lib/liblinked.so -fPIC -shared -DLIBRARY=linked
    build_witness app/private/libprivate.so -fPIC -shared -DLIBRARY=private
    build_witness app/plugins/plugin.so -fPIC -shared -DLIBRARY=opened \
        -Wl,--no-as-needed,-rpath,'$ORIGIN/../private' -lm -Lapp/private -lprivate
    build_witness app/bin/pie -Wl,--no-as-needed,-rpath,'$ORIGIN/../lib' -Lapp/lib -llinked
    build_witness app/bin/fixed -no-pie
    ln app/bin/fixed app/second-name
    make_bundle fast app/bin/{pie,fixed} app/lib/liblinked.so app/plugins/plugin.so -- \
        sh -c "app/bin/pie app/plugins/plugin.so; app/bin/fixed"
}

check_running() {
    local command="app/bin/pie $PWD/app/plugins/plugin.so; SHOW_RSEQ=1 app/bin/fixed; $PWD/app/second-name" stock
    bundle_application
    stock=$(sh -c "$command")
    expect_equal "$(grep -c ^stock <<<"$stock")" 5
    cd /
    expect_quietly "${stock//stock/optimized}" "$@" "$scratch/graft" run "$scratch/fast" -- \
        sh -c "cd $scratch; $command"
    cd "$scratch"
    expect_quietly "optimized $PWD/app/bin/fixed" "$@" ./graft run fast -- app/bin/fixed
    expect_equal "$(sh -c "$command")" "$stock"
    # shellcheck disable=SC2016
    expect_quietly "$("$@" id -u) $("$@" id -g)" "$@" ./graft run fast -- sh -c 'echo "$(id -u) $(id -g)"'
    not grep -q "$scratch" /proc/self/mountinfo
}
