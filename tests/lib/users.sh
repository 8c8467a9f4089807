# shellcheck shell=bash
# Runs commands as an ordinary user, or with namespaces forbidden, whoever started the test. Sourcing this opens the
# scratch folder to all users, and copies Graft there as ./graft.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

# The build may lie where another user cannot reach it.
cp "$build/graft-sanitized" "$scratch/graft"
chmod 777 "$scratch"
export TMPDIR=$scratch/tmp
mkdir -m 1777 "$TMPDIR"
umask 022

started_in=$OLDPWD

is_root() { [[ $EUID == 0 ]]; }

as_user() {
    if is_root; then setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; else "$@"; fi
}

without_namespaces() {
    [[ -e $scratch/no-namespaces ]] || gcc -O2 "$programs/no_namespaces.c" -o "$scratch/no-namespaces"
    as_user "$scratch/no-namespaces" "$@"
}

# Runs the rest of the script in a mount namespace of its own, so that nothing that it mounts outlives it.
need_private_mounts() {
    [[ -z ${GRAFT_TEST_HAS_MOUNTS-} ]] || return 0
    local enter=(unshare --mount)
    is_root || enter+=(--map-root-user)
    "${enter[@]}" true || skip "mount namespaces are forbidden here"
    (cd "$started_in" && GRAFT_TEST_HAS_MOUNTS=1 "${enter[@]}" bash "$0")
    exit
}

# Expects Graft to have removed its temporary files.
expect_no_leftovers() {
    expect_equal "$(ls -A "$TMPDIR")" ""
}
