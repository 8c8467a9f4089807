# shellcheck shell=bash
# Reads and changes ELF files with binutils, independently of Graft. harness.sh loads this for every test.
#
# Functions are looked up in $named_build, a build of the program that has symbols, so the checks hold for a stripped
# copy too.
named_build=${scratch:?source harness.sh instead}/subject

# fill_new_code_with_traps FILE: overwrites .graft.text with int3. A run that still succeeds never used the code that
# Graft wrote.
fill_new_code_with_traps() {
    local offset size
    read -r offset size < <(objdump -h "$1" | awk '$2 == ".graft.text" { print $6, $3 }')
    head -c $((16#$size)) /dev/zero | tr '\0' '\314' |
        dd of="$1" bs=1M seek=$((16#$offset)) oflag=seek_bytes conv=notrunc status=none
}

# overwrite FILE OFFSET BYTES: changes the file in place. BYTES may hold printf's escapes.
overwrite() {
    printf '%b' "$3" | dd of="$1" bs=1 seek=$(($2)) conv=notrunc status=none
}

# changed_copy FILE COPY OFFSET BYTES: copies the file, and overwrites some bytes of the copy.
changed_copy() {
    cp "$1" "$2"
    overwrite "${@:2}"
}

# section_offset FILE SECTION
section_offset() {
    objdump -h "$1" | awk -v name="$2" '$2 == name { print "0x" $6; found = 1 } END { exit !found }'
}

# loads FILE: prints the offset, address, size in the file, size in memory and flags of each loaded segment.
loads() {
    readelf -lW "$1" | awk '$1 == "LOAD" { print $2, $3, $5, $6, $7 ($8 ~ /^0/ ? "" : $8) }'
}

build_id() {
    readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# build_id_path FILE: prints where, within a folder of debug files, a debugger looks for this file's.
build_id_path() {
    build_id "$1" | sed -E 's|^(..)(.*)|.build-id/\1/\2.debug|'
}

# bytes_at FILE ADDRESS COUNT: prints in hexadecimal the bytes that the loader would map at the address.
bytes_at() {
    local type offset start size
    while read -r type offset start _ size _; do
        if [[ $type == LOAD ]] && (($2 >= start && $2 < start + size)); then
            od -An -v -tx1 -w"$3" -j $(($2 - start + offset)) -N "$3" "$1" | tr -d ' '
        fi
    done < <(readelf -lW "$1" 2>/dev/null)
}

# expect_unpatched ORIGINAL REWRITTEN START END: the bytes between two addresses have no patch.
expect_unpatched() {
    local size=$(($4 - $3)) original
    original=$(bytes_at "$1" "$3" $size)
    expect_equal "${#original}" $((2 * size))
    expect_equal "$(bytes_at "$2" "$3" $size)" "$original"
}

# address_of FUNCTION...: prints the functions' addresses in $named_build, one a line.
address_of() {
    nm -C "$named_build" | awk -v names="$*" '
        !/\[clone/ { sub(/\(.*/, "", $3); sub(/^0+/, "", $1); address[$3] = "0x" $1 }
        END {
            for (i = 1; i <= split(names, name, " "); i++)
                if (name[i] in address) print address[name[i]]; else exit 1
        }' || fail "not all of $* are in $named_build"
}

# copies_in FILE: prints the names of the functions that have a copy in a rewritten file.
copies_in() {
    objdump -tC "$1" | awk '$4 == ".graft.text" { sub(/\(.*/, "", $6); print $6 }'
}

# expect_moved FILE FUNCTION...: expects a copy of each function in the rewritten file.
expect_moved() {
    local address addresses copies
    copies=$'\n'$(copies_in "$1")$'\n'
    addresses=$(address_of "${@:2}")
    for address in $addresses; do
        shift
        [[ $copies == *$'\n'"$1"$'\n'* || $copies == *"sub_${address#0x}"$'\n'* ]] || fail "$1 was not moved"
    done
}
