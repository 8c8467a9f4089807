# shellcheck shell=bash
# Checks that a command runs Graft's rewritten files, the stand-ins, in place of the installed ones. Graft arranges that
# by mounts in a namespace or, where namespaces are forbidden, through the loader. RUNNER is a command that starts
# Graft, such as as_user.
#
#     check_standing_in mounts|loader [RUNNER...]   for files that are named with --in
#     check_launching RUNNER...                     for the files that `record calls` finds by itself
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"
. "$tests/lib/users.sh"

# Builds a small application in app/. Its program finds everything from its own place, and is started through a link.
install_application() {
    mkdir -p app/bin app/lib app/share links
    echo greeting >app/share/text
    local library
    for library in linked by-name by-path by-origin; do
        gcc -O2 -fPIC -shared "$programs/plugin.c" -Wl,-soname,lib$library.so -o app/lib/lib$library.so
    done
    # shellcheck disable=SC2016
    gcc -O2 "$programs/application.c" app/lib/liblinked.so -Wl,-rpath,'$ORIGIN/../lib' -o app/bin/dynamic
    gcc -O2 "$programs/application.c" -DSTATIC -static -o app/bin/static
    gcc -O2 "$programs/application.c" -DSTATIC -static-pie -o app/bin/static-pie
    musl-gcc -O2 "$programs/application.c" -DSTATIC -o app/bin/musl
    printf '#!%s\n' "$PWD/app/bin/dynamic" >app/bin/script
    chmod +x app/bin/script
    ln -s "$PWD"/app/bin/* links
}

installed_state() {
    find app -type f -exec stat -c '%n %i %a %y %z' {} + -exec sha256sum {} + | sort
}

# expect_stand_in_counts FILE FUNCTION CALLS COMMAND...: records FILE under the command, and expects the usual output
# and that many calls.
expect_stand_in_counts() {
    echo "standing in for $1 under ${*:4}"
    "${@:4}" >expected
    "${runner[@]}" "${tool:-./graft}" record counts --in "$1" -- "${@:4}" 2>&1 | diff expected -
    expect_equal "$(figure graft.data "$2" calls)" "$3"
}

# A static program holds a whole C library, which is slow to rewrite under the sanitizers.
check_programs() {
    local program tool=./fast-graft
    cp "$build/graft" $tool
    for program in dynamic static static-pie musl; do
        expect_stand_in_counts app/bin/$program show_text 1 links/$program
        expect_stand_in_counts links/$program show_text 3 sh -c "links/$program; (cd app/bin && ./$program) | cat &&
            sh -c 'exec app/bin/$program \"two words\" \"\"'"
    done
    expect_stand_in_counts app/bin/dynamic show_text 1 links/script
}

# Standing in through the loader depends on the environment, and the error says so when a command clears it.
check_cleared_environment() {
    if [[ $1 == mounts ]]; then
        expect_stand_in_counts app/bin/dynamic show_text 1 env -i links/dynamic
    else
        expect_error 1 'never ran it.*must also pass on LD_AUDIT' "${runner[@]}" ./graft optimize app/bin/dynamic \
            -o optimized -- sh -c 'env -i links/dynamic >/dev/null'
    fi
}

check_libraries() {
    local library
    for library in linked by-name by-path by-origin; do
        expect_stand_in_counts app/lib/lib$library.so plugin_number 1 sh -c links/dynamic
    done
    "${runner[@]}" ./graft record counts --in app/bin/dynamic --in app/lib/liblinked.so --in app/lib/libby-name.so \
        --in app/lib/libby-path.so --in app/lib/libby-origin.so -- links/dynamic 2>&1 | diff expected -
    expect_equal "$(figure graft.data show_text calls) $(figure graft.data plugin_number calls)" "1 4"
}

check_other_jobs() {
    "${runner[@]}" ./graft optimize app/bin/dynamic -o optimized -- sh -c links/dynamic 2>warnings | has '^greeting'
    has 'finds its libraries by .ORIGIN, so optimized may work only in .*/app/bin$' warnings
    "${runner[@]}" ./graft compare app/bin/dynamic optimized --pairs 1 -- sh -c links/dynamic | has '^Same output'
    "${runner[@]}" ./fast-graft optimize app/bin/static -o optimized -- sh -c links/static | has '^greeting'
    "${runner[@]}" ./graft compare app/bin/static optimized --pairs 1 -- sh -c links/static | has '^Same output'
    expect_status 3 "${runner[@]}" ./graft compare app/bin/static /bin/true --pairs 1 -- sh -c links/static
}

# Checks which method Graft chose, by LD_AUDIT in the environment, and that the command keeps its user ID.
check_method() {
    # shellcheck disable=SC2016
    expect_equal "$("${runner[@]}" ./graft record counts --in app/bin/dynamic -- sh -c '
        links/dynamic >/dev/null; if [ -n "$LD_AUDIT" ]; then echo loader; else echo mounts; fi; id -u')" \
        "$1"$'\n'"$("${runner[@]}" id -u)"
}

check_standing_in() {
    local runner=("${@:2}")
    install_application
    installed_state >before
    check_method "$1"
    check_programs
    check_cleared_environment "$1"
    check_libraries
    check_other_jobs
    installed_state | diff before -
    not grep -q "$scratch" /proc/self/mountinfo
    expect_no_leftovers
}

# Builds a program with a plugin and a library in app/. The library's TLS must be static, and is far larger than what
# the loader keeps spare.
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

# Records the calls in a program's libraries, in those that it opens, and in the programs that it starts.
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
