#!/usr/bin/env bash
# A recording holds the program's code and data, so others may read it only if they may read the program.
. "$(dirname "$0")/../lib/harness.sh"
umask 022

# The marker and the tallies tell nothing of the program.
open_files() { find "$1" -type f -perm /044 ! -name recording ! -name '*.tally' | wc -l; }
closed_files() { find "$1" -type f ! -perm /044 | wc -l; }

gcc -O2 -shared -fPIC "$here/late_library.c" -o liblate.so
gcc -O2 -D_GNU_SOURCE "$here/sandboxes.c" -L. -llate -Wl,-rpath,"$PWD" -o subject
for kind in counts calls memory samples; do
    files=(--in subject --in liblate.so)
    [[ $kind != samples ]] || files=()
    words=(library)
    [[ $kind != samples ]] || mapfile -t words < <(yes work | head -n 1000)
    for mode in 755 711; do
        chmod $mode subject
        graft record $kind "${files[@]}" -o $kind-$mode -- ./subject "${words[@]}" >/dev/null
    done
    expect_equal "$(closed_files $kind-755) $(open_files $kind-711)" "0 0"
    graft merge $kind-755 $kind-711 -o $kind-merged >/dev/null
    expect_equal "$(open_files $kind-merged)" 0

    case $kind in
    counts) format=fdata files=(--in subject) ;;
    memory) format=drmemtrace files=() ;;
    *) format=folded files=() ;;
    esac
    for mode in 755 711; do
        mkdir made-$kind-$mode
        graft export $kind-$mode --to $format "${files[@]}" -o made-$kind-$mode/export >/dev/null
        graft report $kind-$mode --html made-$kind-$mode/page.html >/dev/null
    done
    expect_equal "$(closed_files made-$kind-755) $(open_files made-$kind-711)" "0 0"
done

# A private library that first runs late makes the trace private, which is there already.
chmod 755 subject
chmod 700 liblate.so
graft record memory --in subject --in liblate.so --function-restrict '^(main|work|late_work)$' -- ./subject library
expect_equal "$(find graft.data -name '*.trace' -printf '%m')" 600
