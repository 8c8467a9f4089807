# shellcheck shell=bash
# Builds the tour of C and C++ with one compiler in many ways, and checks each build as toolchain.sh does.
#
#     check_build FLAGS SIGN [LIBRARIES]
#
# SIGN is a regular expression that proves from the file's headers or code that FLAGS took effect. LIBRARIES is as for
# check_program. Before the call, a script sets $cc, and $cxx unless the compiler is for C only.
. "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"

cc=gcc cxx=

build_tour() {
    if [[ $cxx ]]; then
        $cxx -O2 -pthread -DWITH_CXX -x c "$tours/tour.c" -x c++ "$tours/tour.cc" "$@" -o "$subjects/subject"
    else
        $cc -O2 -pthread "$tours/tour.c" "$@" -o "$subjects/subject"
    fi
}

expect_sign() {
    { readelf -aW -p .comment "$subjects/subject" && objdump -d --no-show-raw-insn "$subjects/subject"; } >listing 2>&1
    grep -qE -- "$1" listing || fail "the build shows no '$1'"
}

check_build() {
    local label="${cc%% *} $1" flags
    label=${label//"$tools/"/}
    is_chosen "$label" || return 0
    read -ra flags <<<"$1"
    build_tour "${flags[@]}"
    expect_sign "$2"
    check_program "$label" "${@:3}"
}
