#!/usr/bin/env bash
# The original's debug file appears only after the rewrite. It has lines inside patches, so gdb must not find it, by
# link or by build ID. Graft's symbolizer must.
. "$(dirname "$0")/../lib/debug_info.sh"

cp "$here/debugged.cc" .

cat >program.c <<'END'
int answer(void)
{
    return 42;
}
int (*volatile ask)(void) = answer;
int main(void) { return ask() != 42; }
END

debug() {
    gdb -nx -batch -iex "set debug-file-directory $PWD/by-id" -ex 'info line program.c:3' "$1" 2>&1 || true
}

copy_of_answer() {
    nm "$1" | awk -v name="sub_$(nm whole | sed -n 's/^0*\(.*\) T answer$/\1/p')" '$3 == name { print "0x" $1 }'
}

# In the last round, no program header leads to the build ID, as with some linker scripts.
for id in none sha1 unlisted; do
    rm -rf by-id program.debug
    gcc -O0 -g program.c -Wl,--build-id=${id/unlisted/sha1} -o whole
    [[ $id != unlisted ]] || perl -0777 -pi -e 's/\x04\0\0\0(\x04\0\0\0.{40}\x04\0{7})/\0\0\0\0$1/s' whole
    [[ $id != unlisted ]] || readelf -lW whole | has '^ +NULL '
    objcopy --only-keep-debug whole program.debug
    llvm-objcopy --strip-all --add-gnu-debuglink=program.debug whole program
    mv program.debug later
    graft optimize program -o optimized --shuffle 1 >/dev/null
    mv later program.debug
    [[ $id == none ]] || file_by_build_id whole by-id
    debug program | has '^Line 3 '
    debug optimized | has '^No (symbol table|line number|source file)'
    [[ $id == unlisted ]] || graft symbolize -f -e optimized "$(copy_of_answer optimized)" | xargs | has 'answer.*program\.c:[23]'
done

# A rewritten file's own DWARF can be split off in turn.
gcc -O0 -g program.c -o whole
graft optimize whole -o optimized --shuffle 1 >/dev/null
objcopy --only-keep-debug optimized own.debug
objcopy --strip-all --add-gnu-debuglink=own.debug optimized stripped
rm -r by-id program.debug
debug stripped | has '^Line 3 '
graft symbolize -f -e stripped "0x$(nm optimized | awk '$2 == "t" && $3 == "answer" { print $1 }')" | xargs | has 'answer.*program\.c:[23]'
