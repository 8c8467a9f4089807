#!/usr/bin/env bash
# Graft is killed at each system call that changes a file. Every file is whole then, and the job can be finished or
# undone.
# labels: slow long
. "$(dirname "$0")/../lib/bundles.sh"
set_up_bundle
ln "$system$program" "$system$program-1.0"
before=$(snapshot "$system")
calls=mkdir,mkdirat,rmdir,sendfile,write,fchown,fchmod,utimensat,fsync,link,linkat,rename,renameat,renameat2,unlink,unlinkat

# steps_of COMMAND: runs it, and prints each call that it made as NAME:when=NUMBER.
steps_of() {
    strace -o trace -e trace=$calls "$build/graft" "$1" bundle --root "$system" &>/dev/null
    awk -F '(' '/^[a-z]/ { print $1 ":when=" ++count[$1] }' trace
}

# kill_at STEP COMMAND
kill_at() {
    { strace -o /dev/null -e "inject=$1:signal=KILL" "$build/graft" "$2" bundle --root "$system"; } &>/dev/null &&
        fail "$2 was not killed at $1"
    local file
    for file in "$program" "$program-1.0" "$library"; do
        cmp -s "$system$file" "${file%-1.0}" || cmp "$system$file" "bundle/root${file%-1.0}"
    done
}

finish() {
    "$build/graft" "$1" bundle --root "$system" >/dev/null
    [[ $system$program -ef $system$program-1.0 ]]
    if [[ $1 == uninstall ]]; then expect_equal "$(snapshot "$system")" "$before"; fi
}

install_steps=$(steps_of install) uninstall_steps=$(steps_of uninstall)
expect_true "$(wc -l <<<"$install_steps") > 30"
for step in $install_steps; do
    kill_at "$step" install
    finish uninstall
    [[ $step == rename* ]] || continue
    kill_at "$step" install
    finish install
    cmp "$system$program-1.0" "bundle/root$program"
    finish uninstall
done
for step in $uninstall_steps; do
    finish install
    kill_at "$step" uninstall
    finish uninstall
done

# A refresh leaves the old bundle or the new one.
build_library "$system$library" -DLATER
cp -a bundle old
calls=link,rename,renameat2
for step in $(steps_of refresh); do
    rm -r bundle
    cp -a old bundle
    { strace -o /dev/null -e "inject=$step:signal=KILL" "$build/graft" refresh bundle --root "$system"; } &>/dev/null &&
        fail "refresh was not killed at $step"
    expect_status 3 fast_graft status bundle --root "$system" &>/dev/null
done
fast_graft refresh bundle --root "$system" >/dev/null
expect_equal "$(echo graft-*)" 'graft-*'
