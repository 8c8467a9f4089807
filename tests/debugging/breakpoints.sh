#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/debug_info.sh"

cp "$here/debugged.cc" .

places=("debugged.cc:$(line_of 'in a cold block')" "debugged.cc:$(line_of 'in a leaf')" shop::till::ring shop::rounded)
others=(counting shuffled)
turn=0

for compiler in 'g++ -O2' 'clang++ -O2 -gdwarf-4' 'g++ -O0 -no-pie'; do
    $compiler -g debugged.cc -o program
    stops program "${places[@]}" >expected
    has "^main debugged.cc:$(line_of 'the caller')$" expected
    rewrite program
    for file in optimized "${others[turn++ % 2]}"; do
        stops "$file" "${places[@]}" | diff expected -
    done
done
