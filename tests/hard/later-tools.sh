#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/hard_case.sh"

# Packagers strip and patch what they ship. The program walks its stack, so it needs the new unwind tables too.
compilers=(gcc) # only the linker matters
rewrites=(counts optimize calls) # with and without a writable segment

process() {
    case $1 in
    objcopy) objcopy --add-gnu-debuglink=expected "$2" ;;
    patchelf) patchelf --set-rpath "/$(printf 'long%.0s' {1..100})" "$2" && patchelf --add-needed libm.so.6 "$2" ;;
    *) "$1" "$2" ;;
    esac
}

check_input() {
    has 'running at depth [5-9]' < <(run_subject . run)
}

check_rewritten() {
    local tool
    for tool in strip eu-strip llvm-strip objcopy patchelf; do
        [[ $tool-$mode != patchelf-static* ]] || continue # it only edits dynamic files
        [[ $tool-$mode-$symbols != *-strip-static-named ]] || continue # they cannot strip such an original, either
        echo "then $tool"
        rm -rf $tool $tool.data && mkdir $tool && cp "$1" $tool
        expect_equal "$(process $tool $tool/subject 2>&1)" ""
        not cmp -s "$1" $tool/subject
        run_subject $tool run | diff expected -
        diff <(fast_graft inspect "$1" --json) <(fast_graft inspect $tool/subject --json)
        [[ $2-$symbols != counts-stripped ]] || expect_recorded $tool.data innermost=2
    done
}

hard_case "$programs/call_chain.c"
link_modes=(pie)
hard_case "$programs/call_chain.c" -fuse-ld=lld
