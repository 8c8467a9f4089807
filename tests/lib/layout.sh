# shellcheck shell=bash
# Checks where headers, sections and segments lie in a rewritten file. A test builds original/subject with link_subject
# or link_code_first, and then calls check_layout.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

later_tools=(strip eu-strip llvm-strip objcopy patchelf)
arguments=()

# link_subject MODE SOURCE_OR_FLAG...: builds original/subject. As a library, the program keeps its `main`, and a
# launcher links to it.
link_subject() {
    local compile=(gcc -O2 -D_GNU_SOURCE "${@:2}" -o original/subject)
    mode=$1
    mkdir -p original
    case $mode in
    pie) "${compile[@]}" -fPIE -pie ;;
    fixed) "${compile[@]}" -fno-pie -no-pie ;;
    static) "${compile[@]}" -fno-pie -static ;;
    static-pie) "${compile[@]}" -fPIE -static-pie ;;
    shared) "${compile[@]}" -fPIC -shared && gcc -Loriginal -l:subject -o launcher ;;
    esac
}

# link_code_first MODE [-DCRAMPED]: builds programs/own_headers.c with its code right behind its headers.
link_code_first() {
    local macros=(-DBASE=0 -DDYNAMIC_FILE)
    [[ $1 != fixed ]] || macros=(-DBASE=0x400000 -DDYNAMIC_FILE)
    [[ $1 != static ]] || macros=(-DBASE=0x400000)
    [[ $1 != @(pie|fixed) ]] || macros+=(-DINTERPRETER)
    gcc -E -P -x c "${macros[@]}" "${@:2}" "$programs/code_first.ld" -o script.ld
    link_subject "$1" "$programs/own_headers.c" -Wl,-T,script.ld,--eh-frame-hdr
    readelf -SW original/subject | has '\[ 1\] \.text '
}

# run_subject FOLDER [EMULATOR...]: prints the output and the status.
run_subject() {
    local status=0 program=$1/subject
    [[ $mode != shared ]] || program=./launcher
    LD_LIBRARY_PATH=$1 GRAFT_OUTPUT=$PWD/$1.data "${@:2}" "$program" "${arguments[@]}" || status=$?
    echo "status $status"
}

# table_offset FILE: prints the file offset of the program headers.
table_offset() {
    readelf -h "$1" | awk '/Start of program headers/ { print $5 }'
}

# expect_table_in_step FILE: expects the program headers to be as far from the first segment in memory as in the file.
# Kernels before 5.18, and qemu, assume that.
expect_table_in_step() {
    local table offset address size distance=
    table=$(table_offset "$1")
    while read -r offset address size _; do
        distance=${distance:-$((address - offset))}
        ((table < offset || table >= offset + size)) || expect_equal $((address - offset)) "$distance"
    done < <(loads "$1")
}

# lint_findings FILE: prints what eu-elflint finds. It leaves out numbers, which a rewrite changes, and the findings
# that every file with Graft's runtime has.
lint_findings() {
    { eu-elflint --gnu-ld --quiet "$1" 2>&1 || true; } |
        sed -E '/\(__ehdr_start\)|no writable sections|\.graft\.bss/d; s/\[ *[0-9]+\]/[N]/g
                s/\b(0x[0-9a-f]+|[0-9]+)\b/N/g; s/\.symtab/.dynsym/g' | sort -u
}

# survives TOOL FOLDER: tells whether the tool processes FOLDER/subject in silence, and the result runs as before.
survives() {
    local command=("$1")
    [[ $1 != patchelf ]] || command+=(--set-rpath "/$(printf 'long%.0s' {1..100})")
    rm -rf processed && cp -r "$2" processed
    [[ -z $("${command[@]}" processed/subject 2>&1) && $(run_subject processed 2>&1) == "$(<expected)" ]]
}

# check_layout [REWRITE...]: the rewritten file runs as the original does, also after `strip` and each other tool that
# the original survives. The default rewrite is a shuffle.
check_layout() {
    local tool
    (($#)) || set -- optimize --shuffle 1
    run_subject original >expected
    has '^status 0$' expected
    rm -rf rewritten rewritten.data && mkdir rewritten
    if [[ $mode == static* ]]; then tool=fast_graft; else tool=graft; fi
    $tool "$@" original/subject -o rewritten/subject >/dev/null
    run_subject rewritten | diff expected -
    expect_table_in_step rewritten/subject
    expect_equal "$(comm -13 <(lint_findings original/subject) <(lint_findings rewritten/subject))" ""
    for tool in "${later_tools[@]}"; do
        if survives "$tool" rewritten; then
            [[ -n ${loses_step-} ]] || expect_table_in_step processed/subject
        elif [[ $tool == strip ]] || survives "$tool" original; then
            fail "$mode: the rewritten file does not survive $tool"
        fi
    done
}
