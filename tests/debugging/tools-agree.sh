#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/debug_info.sh"

cp "$here/debugged.cc" .

for compiler in 'g++ -O2' 'clang++ -O2' 'g++ -O2 -flto -gdwarf-4' 'g++ -O2 -gsplit-dwarf'; do
    $compiler -g debugged.cc -o program
    rewrite program
    for file in optimized shuffled counting; do
        expect_same_lines program $file llvm-symbolizer --output-style=GNU
        expect_same_lines program $file fast_graft symbolize -fi
        [[ $compiler == *split* ]] || expect_same_lines program $file addr2line -i
        [[ $compiler == *split* || $compiler == clang* ]] || expect_same_lines program $file eu-addr2line -i
    done
    [[ $compiler == clang* ]] && timeout 60 llvm-dwarfdump --verify --quiet optimized
    expect_equal "$(readelf --debug-dump=info,decodedline,aranges optimized 2>&1 >/dev/null)" \
        "$(readelf --debug-dump=info,decodedline,aranges program 2>&1 >/dev/null)"
done

# perf gives samples in copies their lines.
gcc -O2 -g -c -DSECOND_FILE "$programs/branching.c" -o second.o
gcc -O2 -g "$programs/branching.c" second.o -o busy
graft optimize busy -o fast -- ./busy 10000 >/dev/null
perf record -q -N -e cpu-clock:u -o perf.data -- ./fast 5000000 >/dev/null
perf report -i perf.data --stdio --sort srcline 2>/dev/null | awk '/branching.c:[1-9]/ { sum += $1 } END { print sum }' >share
expect_true "$(<share) > 90"
