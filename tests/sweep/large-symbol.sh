#!/usr/bin/env bash
# The GOT slot of a large function lies less than its size below the file's end, where the new segments go.
. "$(dirname "$0")/../lib/harness.sh"

mkdir folder
cat >large.c <<'END'
int large(void) { __asm__(".rept 30000; inc %ecx; .endr"); return 0; }
int main(void) { return large(); }
END
gcc -shared -fPIC large.c -o folder/large.so
readelf -r folder/large.so | has 'JUMP_SLO.* large'
"$root/scripts/sweep" folder

gcc -L folder -l:large.so -o launcher
graft optimize folder/large.so -o large.so --shuffle 1
LD_LIBRARY_PATH=. ./launcher
