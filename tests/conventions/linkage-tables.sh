#!/usr/bin/env bash
# Calls of imports bypass every linker's PLT, bound lazily or not, and an interposed export still wins.
. "$(dirname "$0")/../lib/rewrites.sh"

cat >library.c <<'END'
#include <stdlib.h>
int part(int n) { return n < 0 ? abs(rand()) : n % 3; }
int tail(int n) { return part(n + 1); }
int total(int n) { int sum = atoi("5"); while (n--) sum += part(n) + tail(n); return sum; }
END
cat >host.c <<'END'
#include <stdio.h>
int total(int);
int main(void) { printf("%d\n", total(3000)); }
END
echo 'int part(int n) { return 2; }' | gcc -shared -fPIC -x c - -o interposer.so
mkdir original optimized counted

# As ld does under -z mark-plt, this puts an address in the addend of each GOT slot's relocation, which loaders ignore.
mark_stubs() {
    local offset size entry
    read -r offset size < <(readelf -SW "$1" | sed 's/.*\] //' | awk '$1 == ".rela.plt" { print "0x" $4, "0x" $5 }')
    for ((entry = offset; entry < offset + size; entry += 24)); do
        printf '\x30\x10' | dd of="$1" bs=1 seek=$((entry + 16)) conv=notrunc status=none
    done
    readelf -rW "$1" | has 'JUMP_SLOT.* part \+ 1030'
}

for flags in -fuse-ld=mold '-fuse-ld=mold -Wl,-z,now' -fuse-ld=lld -fno-plt -DMARKED; do
    echo "$flags"
    # shellcheck disable=SC2086
    gcc -O2 -shared -fPIC -fno-builtin $flags library.c -o original/libtotal.so
    [[ $flags != -DMARKED ]] || mark_stubs original/libtotal.so
    [[ $flags != *mold* ]] || objdump -d -j .plt original/libtotal.so | has 'mov +.0x[0-9a-f]+,%r11d'
    gcc host.c -Loriginal -ltotal -o host
    LD_LIBRARY_PATH=original graft optimize original/libtotal.so -o optimized/libtotal.so -- ./host >/dev/null
    graft instrument counts original/libtotal.so -o counted/libtotal.so >/dev/null
    nm optimized/libtotal.so | has 'part\.import'
    for folder in optimized counted; do
        objdump -d -j .graft.text $folder/libtotal.so | not grep -E '(call|jmp) +[0-9a-f]+ <(atoi|part).plt>'
        expect_equal "$(LD_LIBRARY_PATH=$folder ./host)" 6005
        expect_equal "$(LD_LIBRARY_PATH=$folder LD_PRELOAD=./interposer.so ./host)" 12005
    done
done
