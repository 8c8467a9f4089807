# shellcheck shell=bash
# Puts a program, and the libraries of its language, through each kind of rewrite, and compares what it prints.
#
#     check_files LABEL FILE...        rewrites the FILEs where they lie, which is under $subjects
#     check_program LABEL [REGEX]      does so for $subjects/subject, and for those of its libraries whose names match
#     check_build FLAGS SIGN [REGEX]   builds the tour of C and C++ with FLAGS, and calls check_program
#
# The program is one of programs/tours/. It trains on a few kinds of step, and is then compared on all of them. A script
# may define two functions anew:
#     launch KINDS          starts the program, through `limited`
#     check_results FILE    proves from the original's results that the program did its work
#
# Before check_build, a script sets $cc, and $cxx unless the compiler is for C only. SIGN is a regular expression that
# proves from the file's headers or code that FLAGS took effect.
. "$(dirname "${BASH_SOURCE[0]}")/rewrites.sh"

# shellcheck disable=SC2034
tours=$programs/tours tools=$("$root/scripts/cache-folder")/tools
subjects=$scratch/subjects
smallest_traced=0 # instructions; a large runtime raises it, since each call takes 16 bytes of disk
mkdir "$subjects"
ulimit -c 0

# Under `make test`, a script checks only its first few builds.
is_whole_matrix() { [[ -n ${GRAFT_FULL_MATRIX-} ]]; }

# is_chosen LABEL: tells whether GRAFT_BUILDS picks this build.
is_chosen() { [[ $1 =~ ${GRAFT_BUILDS-.} ]]; }

# need_tools FOLDER...: fails unless these folders of scripts/conda-packages.txt are installed.
need_tools() {
    local name
    for name; do
        [[ -e $tools/$name/packages ]] || fail "there is no $tools/$name; run scripts/install-conda-packages real"
    done
}

# limited COMMAND...: runs it with the libraries in $subjects, and with a time limit.
limited() { LD_LIBRARY_PATH=$subjects timeout -k 1 "${GRAFT_PATIENCE:-120}" "$@"; }

launch() { limited "$subjects/subject" "$1"; }

check_results() {
    expect_equal "$(grep -cE '^thread [0-3] sum -?[0-9]+ caught [1-9][0-9]* cleaned [1-9]' "$1")" 4
    not grep -q '^collected false' "$1"
    has '^done$' "$1"
}

# outcome RECORDING KINDS: prints the program's output and its status.
outcome() {
    local status=0
    { GRAFT_OUTPUT=$scratch/recordings/$1 launch "$2" </dev/null || status=$?; } 2>"$scratch/errors"
    echo "status $status"
}

original_of() { echo "$scratch/originals/${1##*/}"; }

# rewrite KIND FILE: Graft may warn that the result lies in another folder than the original, which is no matter here.
rewrite() {
    local calls_options=(--min-instructions "$smallest_traced" --internal-module-include .)
    rewrite_as "$1" fast_graft "$(original_of "$2")" "$2" "$scratch/recordings/training" >/dev/null 2>"$scratch/errors" ||
        fail "$(<"$scratch/errors")"
}

# print_share_moved LABEL FILE: prints the share of the file's code that moves, and why the rest stays. The share is of
# all executable bytes, which include padding and code in no known function.
print_share_moved() {
    local code
    code=$(objdump -hw "$2" | awk '/, CODE/ { printf "0x%s + ", $3 } END { print 0 }')
    fast_graft inspect "$2" --json | jq -r --arg name "$1: ${2##*/}" --argjson code $((code)) '
        def share: "\(1000 * (map(.size) | add // 0) / $code | round / 10)%";
        .functions | "\($name): \(map(select(.movable)) | share) of \($code) bytes of code move",
        (map(select(.movable | not)) | group_by(.reason)[] | select(share != "0%") | "    \(share) \(.[0].reason)")'
}

expect_whole_recording() {
    local recording=$scratch/recordings/$1
    case $1 in
    counts) fast_graft report "$recording" --json --limit 1 | jq -e '.functions != []' ;;
    calls) fast_graft report "$recording" --json --limit 1 | jq -e '.calls > 0 and .lost == 0' ;;
    memory) fast_graft simulate "$recording" --json 2>"$scratch/errors" | jq -e '.l1i.accesses > 0' ;;
    esac >/dev/null || fail "$1: the recording is empty, or not whole"
    rm -rf "$recording"
}

# Equal results would prove nothing if the program had used an installed file, or only the old code.
expect_new_code_runs() {
    cp "$1" "$scratch/intact"
    fill_new_code_with_traps "$1"
    [[ $(outcome traps 8) != "$(<"$scratch/expected")" ]] || fail "the program never runs the new code of $1"
    mv "$scratch/intact" "$1"
}

# check_rewrite KIND FILE...
check_rewrite() {
    local kind=$1 file
    for file in "${@:2}"; do rewrite "$kind" "$file"; done
    [[ $kind != counts ]] || outcome training 3 | diff "$scratch/expected-in-training" - || fail "training differs"
    outcome "$kind" 8 | diff "$scratch/expected" - || fail "$kind: the results differ: $(head -n 20 "$scratch/errors")"
    expect_whole_recording "$kind"
    [[ $kind != @(shuffle|optimize) ]] || for file in "${@:2}"; do expect_new_code_runs "$file"; done
}

check_files() {
    local label=$1 kind file
    shift
    rm -rf "$scratch/originals" "$scratch/recordings"
    mkdir "$scratch/originals" "$scratch/recordings"
    cp "$@" "$scratch/originals"
    outcome none 3 >"$scratch/expected-in-training"
    outcome none 8 >"$scratch/expected"
    grep -qx 'status 0' "$scratch/expected" || fail "$label: the original fails: $(cat "$scratch"/{expected,errors})"
    check_results "$scratch/expected"
    for file; do print_share_moved "$label" "$file"; done
    for kind in shuffle counts optimize calls memory; do
        [[ $kind =~ ${GRAFT_REWRITES-.} ]] || continue
        echo "$label: $kind"
        check_rewrite "$kind" "$@"
    done
    for file; do cp --remove-destination "$(original_of "$file")" "$file"; done
}

# copy_libraries REGEX: copies those libraries of $subjects/subject whose names match into $subjects.
copy_libraries() {
    local name path
    while read -r name _ path _; do
        [[ ! $name =~ $1 ]] || cp "$path" "$subjects/$name"
    done < <(ldd "$subjects/subject")
    for name in ${1//|/ }; do printf '%s\n' "$subjects"/* | has "$name"; done
}

check_program() {
    strip "$subjects/subject"
    (($# < 2)) || copy_libraries "$2"
    check_files "$1" "$subjects"/*
    rm "$subjects"/*
}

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
