#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

grep -qsE '\[(always|madvise)\]' /sys/kernel/mm/transparent_hugepage/enabled || skip "the kernel gives no huge pages"
gcc -O2 -fPIC -shared -DLIBRARY "$here/huge_pages.c" -o libhuge.so

findings() { { eu-elflint --gnu-ld -q "$1" || true; } | wc -l; }

# expect_huge FILE COMMAND...: the command prints the kilobytes of code that it has on huge pages.
expect_huge() {
    graft optimize "$1" -o fast --huge-pages -- "${@:2}" >/dev/null
    expect_true "$(findings fast) <= $(findings "$1")"
    cp "$1" original
    for tool in true strip eu-strip llvm-strip; do
        $tool original -o stripped 2>/dev/null || continue # llvm-strip refuses static programs of GNU ld's
        cp fast "$1" && $tool "$1"
        expect_equal "$tool $("${@:2}")" "$tool 2048"
    done
    expect_equal "$("${@:2}" without)" 0
    cp original "$1"
}

for mode in -pie -no-pie -static '-static-pie -Wl,-soname,named'; do
    # shellcheck disable=SC2086
    gcc -O2 -fPIE $mode -DLIBRARY -DPROGRAM "$here/huge_pages.c" -o program
    expect_huge program ./program
done
gcc -O2 -DPROGRAM "$here/huge_pages.c" ./libhuge.so -o host
expect_huge libhuge.so ./host

gcc -O2 -fPIC -shared -nostartfiles -DLIBRARY "$here/huge_pages.c" -o bare.so
expect_error 1 'has no DT_INIT.*leave out --huge-pages' graft optimize bare.so -o fast --huge-pages --shuffle 1
