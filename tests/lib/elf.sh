# shellcheck shell=bash
# Proves that a rewritten file was the one in use.
: "${scratch:?source harness.sh first}"

# fill_new_code_with_traps FILE: if a run does not fail after this, it never used the code that Graft wrote.
fill_new_code_with_traps() {
    local offset size
    read -r offset size < <(objdump -h "$1" | awk '$2 == ".graft.text" { print $6, $3 }')
    head -c $((16#$size)) /dev/zero | tr '\0' '\314' |
        dd of="$1" bs=1M seek=$((16#$offset)) oflag=seek_bytes conv=notrunc status=none
}
