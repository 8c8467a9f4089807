# shellcheck shell=bash
# Builds one program in every link mode, with each compiler, stripped and not, and checks that every kind of rewrite
# leaves its output and its status as they were. The program's one argument is `train` or `run`; the two should take
# different paths, so that cold code runs too. Each kind of rewrite sees each build either named or stripped, in turn,
# only the first compiler's builds see `memory`, only the first build sees `sampled`, and is_built leaves some builds
# out. With GRAFT_FULL_MATRIX=1 each sees all.
#
#     hard_case SOURCE_OR_FLAG...
#
# Before the call, a script may narrow the arrays below, saying why, and define two functions. Both get the file under
# test, and see $compiler, $mode and $symbols:
#     check_input FILE             proves that the compiler did produce the construct
#     check_rewritten FILE KIND    checks more than behaviour; its recording, if any, is KIND.data
. "$(dirname "${BASH_SOURCE[0]}")/rewrites.sh"

compilers=(gcc clang)
link_modes=(pie fixed static static-pie shared)
rewrites=(shuffle counts exact optimize sampled calls memory)

check_input() { :; }
check_rewritten() { :; }

# build_subject SOURCE_OR_FLAG...: builds ./subject with $compiler in $mode. As a library, the program keeps its `main`,
# and a launcher with no code of its own links to it.
build_subject() {
    local driver=$compiler
    [[ " $* " == *.cc\ * ]] && driver=${compiler/gcc/g++} && driver=${driver/clang/clang++}
    case $mode in
    pie) "$driver" -O2 -fPIE -pie "$@" -o subject ;;
    fixed) "$driver" -O2 -fno-pie -no-pie "$@" -o subject ;;
    static) "$driver" -O2 -fno-pie -static "$@" -o subject ;;
    static-pie) "$driver" -O2 -fPIE -static-pie "$@" -o subject ;;
    shared) "$driver" -O2 -fPIC -shared -Wl,-soname,subject "$@" -o subject && gcc subject -o launcher ;;
    esac
}

# run_subject FOLDER ARGUMENT: prints the output and the status of FOLDER/subject.
run_subject() {
    local status=0 program=$1/subject
    [[ $mode == shared ]] && program=./launcher
    LD_LIBRARY_PATH=$1 GRAFT_OUTPUT=$PWD/$1.data timeout -k 1 60 "$program" "$2" || status=$?
    echo "status $status"
}

# rewrite_subject KIND: writes KIND/subject. Graft runs with sanitizers only on a case's first build, to save time.
rewrite_subject() {
    local tool=fast_graft
    [[ $compiler-$mode == "${compilers[0]}-${link_modes[0]}" ]] && tool=graft
    mkdir "$1"
    if [[ $1 == optimize ]]; then
        rm -r counts.data
        run_subject counts train >/dev/null
    fi
    rewrite_as "$1" $tool subject "$1/subject" counts.data >/dev/null
}

# check_rewrites KIND...
check_rewrites() {
    local kind
    check_input subject
    run_subject . run >expected
    grep -qx "status ${expected_status:-0}" expected || fail "the original fails: $(cat expected)"
    for kind; do
        echo "$compiler $mode $symbols $kind"
        rewrite_subject "$kind"
        run_subject "$kind" run | diff expected -
        [[ $kind != memory ]] || fast_graft simulate memory.data --json 2>/dev/null | jq -e '.l1i.accesses > 0' >/dev/null
        [[ $kind == sampled ]] || check_rewritten "$kind/subject" "$kind" # samples miss some of what ran
    done
}

# check_turn NUMBER: checks half of the kinds of rewrite, and NUMBER's parity says which half. The kinds that need the
# recording of `counts` are in the same half as `counts`.
check_turn() {
    local kind kinds=() folder side
    for kind in "${rewrites[@]}"; do
        [[ -n ${GRAFT_FULL_MATRIX-} || $kind != memory || $compiler == "${compilers[0]}" ]] || continue
        [[ -n ${GRAFT_FULL_MATRIX-} || $kind != sampled || $compiler-$mode == "${compilers[0]}-${link_modes[0]}" ]] || continue
        side=0
        [[ $kind != @(counts|optimize|sampled|memory) ]] || side=1
        [[ -z ${GRAFT_FULL_MATRIX-} && $side != $(($1 % 2)) ]] || kinds+=("$kind")
    done
    ((${#kinds[@]})) || return 0
    folder=$(mktemp -d "$scratch/$compiler-$mode-$symbols-XXX")
    cp subject "$folder"
    [[ $mode != shared ]] || cp launcher "$folder"
    [[ $symbols == named ]] || strip "$folder/subject"
    pushd "$folder" >/dev/null || exit
    check_rewrites "${kinds[@]}"
    popd >/dev/null || exit
    rm -r "$folder"
}

# Whether $compiler builds in $mode. The first compiler has the static modes, but only one of the two. Of three or more
# modes, it leaves `fixed` to the others, if there are any, and they leave `shared` to it.
is_built() {
    [[ -z ${GRAFT_FULL_MATRIX-} ]] || return 0
    [[ $mode != static-pie || " ${link_modes[*]} " != *" static "* ]] || return 1
    if [[ $compiler == "${compilers[0]}" ]]; then
        [[ $mode != fixed ]] || ((${#compilers[@]} == 1 || ${#link_modes[@]} < 3))
    else
        [[ $mode != static* ]] && { [[ $mode != shared ]] || ((${#link_modes[@]} < 3)); }
    fi
}

hard_case() {
    local compiler mode symbols first_turn=0 turn
    for compiler in "${compilers[@]}"; do
        turn=$((first_turn++))
        for mode in "${link_modes[@]}"; do
            is_built || continue
            build_subject "$@"
            symbols=named check_turn $turn
            symbols=stripped check_turn $((++turn))
        done
    done
}

# lean_hard_case SOURCE_OR_FLAG...: runs hard_case with clang in one link mode only. It suits constructs that the linker
# and the C library shape, and not the compiler.
lean_hard_case() {
    local compilers=(gcc)
    hard_case "$@"
    # shellcheck disable=SC2034
    local compilers=(clang) link_modes=(pie)
    hard_case "$@"
}

# expect_calls KIND FUNCTION=CALLS...: expects these numbers of calls, if this kind of rewrite counts calls.
expect_calls() {
    [[ $1 != @(counts|exact|calls) ]] || expect_recorded "$1.data" "${@:2}"
}
