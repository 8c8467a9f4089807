#!/usr/bin/env bash
# labels: systems long
# Boots Debian 12's own kernel in qemu, with no network and no disk, and runs each kind of recording there. That kernel
# is older than many a machine's, and maps a program's interpreter by other rules.
. "$(dirname "$0")/../lib/harness.sh"

"$root/scripts/make-systems" kernel

# add_program FILE...: with their libraries.
add_program() {
    cp "$@" guest/bin
    ldd "$@" | grep -oP '/\S+(?= \(0x)' | sort -u | xargs cp -L --parents -t guest
}

build_tour() { gcc -O2 -pthread "$programs/tours/tour.c" "$@"; }

make_guest() {
    local kind loader=/lib64/ld-linux-x86-64.so.2
    mkdir -p guest/{bin,dev,proc,tmp}
    install "$here/guest.ash" guest/init
    cp /bin/busybox guest/bin
    build_tour -o tour
    gcc -O2 -D_GNU_SOURCE -pthread "$programs"/attach_{workers,library}.c -o workers
    add_program "$build/graft" tour workers
    cp -L --parents "$(gcc -print-file-name=libgcc_s.so.1 | xargs realpath)" guest # libc loads it to cancel a thread

    fast_graft optimize $loader -o guest/bin/shuffle-loader --shuffle "${GRAFT_SEED:-1}"
    fast_graft instrument counts $loader -o guest/bin/counts-loader
    fast_graft instrument calls $loader -o guest/bin/calls-loader --internal-module-include .
    fast_graft instrument memory $loader -o guest/bin/memory-loader --max-size 1M
    for kind in shuffle counts calls memory; do
        build_tour -Wl,--dynamic-linker=/bin/$kind-loader -o guest/bin/tour-on-$kind-loader
    done
    (cd guest && find . | cpio --quiet --create --format newc --owner 0:0) >guest.cpio
}

boot() {
    timeout -k 5 1800 qemu-system-x86_64 -nodefaults -nic none -display none -no-reboot -accel tcg -cpu max -smp 2 -m 1G \
        -kernel "$("$root/scripts/cache-folder")/systems/vmlinuz" -initrd guest.cpio \
        -append 'console=ttyS0 quiet panic=-1' -serial file:console -serial file:results.tgz </dev/null &&
        tar -xzf results.tgz --one-top-level && return
    fail "the guest gave no results: $(tail -n 30 console)"
}

# expect_output STEP FILE
expect_output() {
    diff "$2" "results/$1.out" || fail "$1: $(cat "results/$1.err")"
}

expect_guest_recorded() {
    jq -e '.functions != []' "results/$1.json" >/dev/null || fail "$1 recorded nothing: $(cat "results/$1.err")"
}

make_guest >/dev/null
boot
has '^6\.1\.' results/kernel.out

{ ./tour 8 && echo 'status 0'; } >expected
for step in original optimized record-{counts,calls,memory,samples} loader-{shuffle,counts,calls,memory}; do
    expect_output "$step" expected
done
for step in attach-{counts,calls,samples}; do
    expect_output "$step" <(printf '%s\n' ok ok 'status 0')
done
for step in {record,attach}-{counts,calls,samples} record-memory loader-{counts,calls,memory}; do
    expect_guest_recorded "$step"
done
jq -e 'any(.functions[]; .module | test("ld-linux"))' results/record-memory.json >/dev/null
