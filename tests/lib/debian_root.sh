# shellcheck shell=bash
# Rewrites every program and library of a Debian root, libc and the loader too, and compares work that is done inside it
# with the same work in the untouched root.
#
#     check_system RELEASE
#
# The work runs as nobody, in namespaces of its own that have no network, with a small /tmp.
. "$(dirname "${BASH_SOURCE[0]}")/rewrites.sh"

((EUID == 0)) || skip "only root can make and enter a Debian root"
unshare --mount --net --pid --ipc --fork true || skip "namespaces are forbidden here"

system=$scratch/system
always_used=(usr/lib/x86_64-linux-gnu/{ld-linux-x86-64.so.2,libc.so.6,libglib-2.0.so.0} usr/bin/{bash,perl,dpkg})
ulimit -c 0

# mount_and_run COMMAND...: runs the command in the root. It is called in the new namespaces, so its mounts end with it.
mount_and_run() {
    local device
    mount --bind -o nosuid "$system" "$system"
    mount -t proc proc "$system/proc"
    mount -t tmpfs -o size=512M tmpfs "$system/tmp"
    mount -t tmpfs -o size=64M,mode=755 tmpfs "$system/dev"
    for device in null zero full random urandom; do
        touch "$system/dev/$device"
        mount --bind "/dev/$device" "$system/dev/$device"
    done
    ln -s /proc/self/fd "$system/dev/fd"
    mount --bind "$scratch/recording" "$system/mnt"
    # The shell stays as the first process, to which the kernel gives signals in another way.
    env -i PATH=/usr/sbin:/usr/bin HOME=/tmp GRAFT_OUTPUT=/mnt/counts chroot --userspec=65534:65534 "$system" "$@" || exit
}
export -f mount_and_run
export system scratch

inside() {
    timeout -k 5 1800 unshare --mount --net --pid --ipc --fork --kill-child bash -ec 'mount_and_run "$@"' - "$@" </dev/null
}

# work NAME SEED: runs systems/system.bash in the root, and leaves NAME.out and NAME.err.
work() {
    inside bash /opt/system.bash "$2" >"$1.out" 2>"$1.err" || fail "$1: the work fails: $(tail -n 20 "$1.out" "$1.err")"
}

# list_elf_files ROOT: prints one name of each program and library, relative to the root.
list_elf_files() {
    (cd "$1" && find -- * -type f -size +63c | sort | perl -lne '
        open my $file, "<", $_ or die "$_: $!\n";
        read $file, my $header, 18;
        print if $header =~ /^\x7fELF\x02.{11}[\x02\x03]\0/s && !$seen{(stat $file)[1]}++')
}

# rewrite_file KIND FILE: the result is written into the old file, which so keeps its mode and its other names.
rewrite_file() {
    local result=$scratch/result-$BASHPID messages
    messages=$(rewrite_as "$1" "$build/graft" "$scratch/original/$2" "$result" "$scratch/training" 2>&1) ||
        { echo "$messages" >&2 && return 1; }
    cat "$result" >"$system/$2"
    rm "$result"
}
export -f rewrite_file rewrite_as
export build

# rewrite_files KIND LIST: rewrites each listed file. Graft may refuse none.
rewrite_files() {
    xargs -d '\n' -n 1 -P "$(nproc)" bash -ec 'rewrite_file "$@"' - "$1" <"$2" || fail "$1: some files were not rewritten"
    expect_equal "$(env -C "$system" xargs -d '\n' grep -LF .graft.map <"$2" || true)" ""
}

# The counts tell which files ran. No other can be optimized from them, so those go back to their originals.
prepare_to_optimize() {
    local file
    mv recording/counts training
    fast_graft report training --json | jq -r '.functions[].module' | sed "s|^$scratch/original/||" | sort -u >used
    echo "$(wc -l <used) of $(wc -l <files) files ran their new code"
    expect_true "$(wc -l <used) > 0.5 * $(wc -l <files)"
    comm -23 files used | while read -r file; do cat "original/$file" >"$system/$file"; done
}

# Equal results would prove nothing if only the old code had run.
expect_new_code_runs() {
    local file probe=(bash -ec 'perl -e 1; dpkg --version; /usr/libexec/installed-tests/glib/base64; true')
    inside "${probe[@]}" >/dev/null
    for file in "${always_used[@]}"; do
        cp "$system/$file" intact
        fill_new_code_with_traps "$system/$file"
        not inside "${probe[@]}" &>/dev/null
        cat intact >"$system/$file"
    done
}

check_results() {
    has '^the work ends$' "$1"
    has '^the cancelled thread cleans up$' "$1"
    local passed
    passed=$(grep -c '^glib [^ ]*: status 0,' "$1")
    echo "the untouched root passes $passed of $(grep -c '^glib ' "$1") programs of GLib's suite"
    expect_true "$passed > 150"
}

prepare_root() {
    "$root/scripts/make-systems" "$1"
    cp -a "$("$root/scripts/cache-folder")/systems/$1" original
    install -m 644 "$tests/systems/system.bash" original/opt
    g++ -O2 -pthread -DWITH_CXX -x c "$programs/tours/tour.c" -x c++ "$programs/tours/tour.cc" -s -o original/opt/tour
    chmod 755 original/opt/tour
    cp -a original "$system"
    mkdir -m 1777 recording
    list_elf_files original >files
}

# Each run gives GLib's tests another seed, so the optimized files meet other data than they were trained on.
check_system() {
    local kind list seed=0
    prepare_root "$1"
    work original $seed
    check_results original.out
    for kind in shuffle counts optimize; do
        [[ $kind =~ ${GRAFT_REWRITES-.} ]] || continue
        list=files
        if [[ $kind == optimize ]]; then
            prepare_to_optimize
            list=used
        fi
        rewrite_files "$kind" $list
        work "$kind" $((++seed))
        diff original.out "$kind.out" || fail "$kind: the results differ: $(tail -n 30 "$kind.err")"
        expect_new_code_runs
        echo "$kind: $(wc -l <$list) files give the same $(wc -l <original.out) lines of results"
    done
}
