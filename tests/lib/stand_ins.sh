# shellcheck shell=bash
# Installs a small application, and checks that Graft stands in for each of its files.
#
#     check_standing_in mounts|loader [RUNNER...]
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"
. "$tests/lib/users.sh"

# The program finds everything from its own place, and is started through a link.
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

# expect_counted FILE FUNCTION CALLS COMMAND...
expect_counted() {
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
        expect_counted app/bin/$program show_text 1 links/$program
        expect_counted links/$program show_text 3 sh -c "links/$program; (cd app/bin && ./$program) | cat &&
            sh -c 'exec app/bin/$program \"two words\" \"\"'"
    done
    expect_counted app/bin/dynamic show_text 1 links/script
}

# The loader's way depends on the environment, and the error says so.
check_cleared_environment() {
    if [[ $1 == mounts ]]; then
        expect_counted app/bin/dynamic show_text 1 env -i links/dynamic
    else
        expect_error 1 'never ran it.*must also pass on LD_AUDIT' "${runner[@]}" ./graft optimize app/bin/dynamic \
            -o optimized -- sh -c 'env -i links/dynamic >/dev/null'
    fi
}

check_libraries() {
    local library
    for library in linked by-name by-path by-origin; do
        expect_counted app/lib/lib$library.so plugin_number 1 sh -c links/dynamic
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

# Only the loader's way leaves a trace in the environment. The command stays the user that it was.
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
