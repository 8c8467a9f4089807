#!/usr/bin/env bash
# Once installed, the libraries are found by pkg-config and CMake, from C and C++.
. "$(dirname "$0")/../lib/libgraft.sh"

cmake --install "$build" --prefix "$PWD/first" >/dev/null
mv first prefix
cat >user.c <<'END'
#include <graft/symbolize.h>
#include <graft/unwind.h>
#include <stdio.h>
int main(void)
{
    void *frame;
    size_t count = graft_unwind(&frame, 1);
    uint64_t address = (uint64_t)frame;
    puts(graft_symbolize(graft_symbolizer_open_process(), &address, count, GRAFT_RETURN_ADDRESSES, &count)->function);
    return 0;
}
END
PKG_CONFIG_PATH=$(dirname "$(find "$PWD/prefix" -name graft.pc)")
export PKG_CONFIG_PATH
read -ra flags < <(pkg-config --cflags --libs graft graft-symbolize)
for compiler in 'gcc -std=c99' 'clang -std=c11' 'g++ -std=c++11 -xc++' 'clang++ -std=c++17 -xc++'; do
    $compiler -Wall -Wextra -pedantic -Werror user.c "${flags[@]}" -o user
    expect_equal "$(LD_LIBRARY_PATH=$PKG_CONFIG_PATH/.. ./user)" main
done

cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(graft $(pkg-config --modversion graft) REQUIRED)
add_executable(user user.c)
target_link_libraries(user graft::unwind graft::symbolize)
END
cmake -S . -B out -G Ninja -DCMAKE_PREFIX_PATH="$PWD/prefix" >/dev/null
cmake --build out >/dev/null
expect_equal "$(out/user)" main
