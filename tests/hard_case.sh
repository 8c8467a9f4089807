# shellcheck shell=bash
# Builds one program in every link mode, with each compiler, stripped and not, and checks that every kind of rewrite
# leaves its output and its status as they were. The program's one argument is `train` or `run`; the two should take
# different paths, so that cold code runs too.
#
#     hard_case SOURCE_OR_FLAG...
#
# Before the call, a script may narrow the arrays below, saying why, and define two functions. Both get the file under
# test, and see $compiler, $mode and $symbols:
#     check_input FILE             proves that the compiler did produce the construct
#     check_rewritten FILE KIND    checks more than behaviour; its recording, if any, is KIND.data
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

compilers=(gcc clang)
link_modes=(pie fixed static static-pie shared)
rewrites=(shuffle counts exact optimize)

check_input() { :; }
check_rewritten() { :; }

# As a library, the program keeps its `main`, and a launcher with no code of its own links to it.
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

# The sanitizers see each case once.
rewrite_subject() {
    local tool=fast_graft
    [[ $compiler-$mode-$symbols == "${compilers[0]}-${link_modes[0]}-stripped" ]] && tool=graft
    mkdir "$1"
    case $1 in
    shuffle) $tool optimize subject -o "$1/subject" --shuffle "${GRAFT_SEED:-1}" ;;
    exact) $tool instrument counts subject -o "$1/subject" --exact ;;
    optimize)
        rm -r counts.data
        run_subject counts train
        $tool optimize subject -o "$1/subject" --profile counts.data
        ;;
    *) $tool instrument "$1" subject -o "$1/subject" ;;
    esac >/dev/null
}

check_rewrites() {
    local kind
    check_input subject
    run_subject . run >expected
    grep -qx "status ${expected_status:-0}" expected || fail "the original fails: $(cat expected)"
    for kind in "${rewrites[@]}"; do
        echo "$compiler $mode $symbols $kind"
        rewrite_subject "$kind"
        run_subject "$kind" run | diff expected -
        check_rewritten "$kind/subject" "$kind"
    done
}

hard_case() {
    local compiler mode symbols
    for compiler in "${compilers[@]}"; do
        for mode in "${link_modes[@]}"; do
            build_subject "$@"
            for symbols in named stripped; do
                local folder
                folder=$(mktemp -d "$scratch/$compiler-$mode-$symbols-XXX")
                cp subject "$folder"
                [[ $mode != shared ]] || cp launcher "$folder"
                [[ $symbols == named ]] || strip "$folder/subject"
                pushd "$folder" >/dev/null || exit
                check_rewrites
                popd >/dev/null || exit
                rm -r "$folder"
            done
        done
    done
}
