# shellcheck shell=bash
# `record calls` on a program's libraries, on those that it opens, and on the programs that it starts.
. "$(dirname "${BASH_SOURCE[0]}")/tracing.sh"
. "$tests/lib/users.sh"

# The library's TLS must be static, and is far more than the loader keeps spare.
build_application() {
    mkdir -m 777 app app/lib
    gcc -O2 -fPIC -shared -x c - -o app/lib/libwide.so <<<'
        __thread __attribute__((tls_model("initial-exec"))) char wide[100000];
        __attribute__((constructor)) void in_library(void) { wide[99999]++; }'
    gcc -O2 -fPIC -shared "$tests/calls/calling_plugin.c" -o app/lib/plugin.so
    gcc -O2 -D_GNU_SOURCE "$tests/calls/reloading_host.c" -o app/host \
        -Wl,--no-as-needed,-rpath,\$ORIGIN/lib -Lapp/lib -lwide
    readelf -d app/lib/libwide.so | has STATIC_TLS
    for name in first other; do
        gcc -x c - -o "app/$name" <<<"int $name(void) { return *\"$name\"; } int main(void) { $name(); }"
    done
}

# check_launching WRAPPER
check_launching() {
    local record=("$@" ./graft record calls --min-instructions 0 --) sums
    build_application
    sums=$(cksum app/host app/lib/*)

    "${record[@]}" app/host 2 plugin.so >/dev/null
    expect_counts in_library=1 in_plugin=2 called_back=2
    call_paths | has '^main;enter_plugin;in_plugin;called_back 2'
    report_holds "any(.functions[]; .name == \"in_plugin\" and .module == \"$PWD/app/lib/plugin.so\") and
                  all(.functions[]; .module | test(\"libc|ld-linux\") | not)"

    expect_status 7 "${record[@]}" sh -c 'app/host 1 plugin.so && env app/host 2 plugin.so && exit 7' >/dev/null
    expect_counts in_library=2 in_plugin=3 called_back=3

    # A file that is written anew keeps its inode, and must not run as what it was before.
    "${record[@]}" sh -ec 'cat app/first >built; chmod +x built; ./built; cat app/other >built; ./built; ./built'
    expect_counts first=1 other=2

    # Nor may a stand-in miss what has been put beside its original since the command began.
    "${record[@]}" sh -ec 'app/first; cp app/host app/new; cp app/lib/plugin.so app/lib/new.so; app/new 1 new.so' \
        >/dev/null
    expect_counts in_plugin=1

    expect_equal "$(cksum app/host app/lib/libwide.so app/lib/plugin.so)" "$sums"
    expect_no_leftovers
}
