#!/usr/bin/env bash
# OUT cannot find what lay beside FILE, unless it is put there.
. "$(dirname "$0")/../lib/harness.sh"

mkdir -p app/bin app/share
echo greeting >app/share/text
gcc -O2 -DSTATIC "$programs/application.c" -o app/bin/by-exe
# shellcheck disable=SC2016
gcc -O2 "$programs/call_chain.c" -Wl,-rpath,'$ORIGIN/../lib' -o app/bin/by-origin
gcc -O2 "$programs/call_chain.c" -o app/bin/anywhere

warnings() { { graft optimize "app/bin/$1" -o "$2" -- "app/bin/$1" >/dev/null; } 2>&1; }

warnings by-exe away | has "by /proc/self/exe, so away may work only in $PWD/app/bin$"
not ./away
warnings by-origin away | has "by .ORIGIN, so away may work only in $PWD/app/bin$"
expect_equal "$(warnings anywhere away)" ""
expect_equal "$(warnings by-exe app/bin/beside)" ""
app/bin/beside | has greeting

# A launcher may leave it to a library to find its files, even to one that only another library needs.
gcc -O2 -DSTATIC -Dmain=inner -shared -fPIC "$programs/application.c" -o libinner.so
echo 'int inner(void); int outer(void) { return inner(); }' >outer.c
gcc -O2 -shared -fPIC outer.c -o libouter.so -L. -linner -Wl,-rpath,"$PWD"
echo 'int outer(void); int main(void) { return outer(); }' >launcher.c
gcc -O2 launcher.c -o app/bin/by-library -L. -louter -Wl,-rpath,"$PWD"
warnings by-library away | has "uses libinner.so, which .* so away may work only in $PWD/app/bin$"
