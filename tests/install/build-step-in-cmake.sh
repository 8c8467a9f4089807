#!/usr/bin/env bash
# graft_optimize() runs again just when its inputs change, with either generator, and with spaces in every path.
# labels: slow long
. "$(dirname "$0")/../lib/installing.sh"

install_build

# rebuild TARGETS: those that must be optimized this time.
rebuild() {
    cmake --build "the build" >log 2>&1 || fail "$(<log)"
    expect_equal "$(sed -nE 's/.*Optimizing (.*) with Graft.*/\1/p' log | sort | xargs)" "$1"
}

configure() {
    cmake -S "the source/cmake" -B "the build" -DCMAKE_PREFIX_PATH="$prefix" "$@" >/dev/null
}

check_results() {
    local copies="the build/optimized" input="the source/training.txt" file
    for file in tally libwords.so; do
        is_rewritten "$copies/$file"
        not is_rewritten "the build/$file"
    done
    expect_equal "$(LD_LIBRARY_PATH=$copies "$copies/tally" "$input")" "$1"
    LD_LIBRARY_PATH=$copies ldd "$copies/tally" | has 'optimized/libwords.so'
}

for generator in Ninja 'Unix Makefiles'; do
    rm -rf "the source" "the build"
    cp -r "$prefix/share/doc/graft/examples" "the source"
    configure -G "$generator"
    rebuild 'tally words'
    check_results '15 words, 2 numbers, 2 lines'
    rebuild ''

    sed -i 's/%zu lines/%zu rows/' "the source/tally.c"
    rebuild 'tally words'
    sed -i 's/lines++/lines += 2/' "the source/words.c"
    rebuild 'tally words'
    echo more >>"the source/training.txt"
    rebuild 'tally words'
    check_results '16 words, 2 numbers, 6 rows'
    rm "the build/optimized/libwords.so"
    rebuild words
    rebuild ''

    # A training run that fails is tried again, however often.
    mkdir -p missing
    configure -DTRAINING="$PWD/missing"
    sed -i 's/return 0/return 7/' "the source/tally.c"
    not cmake --build "the build" >log 2>&1
    not cmake --build "the build" >log 2>&1
    has 'status 7' log
    sed -i 's/return 7/return 0/' "the source/tally.c"

    # The other arguments, and a command that is no target.
    cat >>"the source/cmake/CMakeLists.txt" <<'END'
add_executable(other ../tally.c ../words.c)
graft_optimize(other OUTPUT "a folder/an output" WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}/.."
               OPTIONS --function-exclude "^main$|a b"
               COMMAND sh -c "echo \"$1\" >argument; \"$0\" training.txt" $<TARGET_FILE:other> "it's; one")
END
    rebuild 'other tally words'
    expect_equal "$(<"the source/argument")" "it's; one"
    has '^Wrote .*/a folder/an output' log
    is_rewritten "the build/a folder/an output"
done

echo 'add_library(parts STATIC ../words.c)
graft_optimize(parts OUTPUT parts COMMAND tally)' >>"the source/cmake/CMakeLists.txt"
not configure 2>log
has 'parts is no program or shared library' log
