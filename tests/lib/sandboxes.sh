# shellcheck shell=bash
# Records a program that puts itself in a seccomp sandbox. Sourcing this builds runtime/sandboxes.c as ./subject, with a
# library that first runs when the program calls it.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"
ulimit -c 0

gcc -O2 -shared -fPIC "$tests/runtime/late_library.c" -o liblate.so
gcc -O2 -D_GNU_SOURCE "$tests/runtime/sandboxes.c" -L. -llate -Wl,-z,now,-rpath,"$PWD" -o subject

# record KIND WORD...: records the subject as it obeys the words. Graft's messages go to ./err.
record() {
    local tiny=()
    [[ $1 != calls ]] || tiny=(--min-instructions 0)
    graft record "$1" --in subject --in liblate.so --function-restrict '^(main|obey|work|late_work|install|allow_few|forbid_writing)\b' \
        --function-exclude unseen "${tiny[@]}" -- ./subject "${@:2}" 2>err
}
