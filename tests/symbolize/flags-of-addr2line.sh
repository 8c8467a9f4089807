#!/usr/bin/env bash
# With each flag, the output is addr2line's to the letter; also when Graft has that name.
. "$(dirname "$0")/../lib/debug_info.sh"

# A static function has its mangled name only in its symbol, where addr2line does not always look.
sed 's/ static / /' "$sample" >sample.cc
g++ -O2 -gdwarf-4 sample.cc -o a.out
objdump -d a.out | awk '/call.*<(printf|rand)@plt>/ { print $1 }' | tr -d : >addresses
printf '%s\n' 0x0 0xffffffffffffffff , >>addresses
mapfile -t listed <addresses
ln -s "$build/graft-sanitized" addr2line
plain() { sed 's/ (discriminator.*//'; } # addr2line repeats the innermost frame's for its callers

for flags in '-e a.out' -f -fC -i -a -p -s -fp -Cfiaps -afi '--exe=a.out --functions --demangle' \
    '--inlines --addresses --pretty-print --basenames'; do
    read -ra words <<<"$flags"
    addr2line "${words[@]}" <addresses | plain >expected
    graft symbolize "${words[@]}" <addresses | plain | diff - expected
    ./addr2line "${words[@]}" "${listed[@]}" | plain | diff - expected
done
g++ -O0 -g sample.cc -o a.out
list_addresses a.out
graft symbolize <addresses | tee ours | diff - <(llvm-addr2line -e a.out <addresses)
has discriminator ours
expect_error 1 missing graft symbolize -e ./missing 0x1

same_as_addr2line() { diff <(graft symbolize "$@" | plain) <(addr2line "$@" | plain); }
same_as_addr2line -afC -j .text 0x100 0x110 0x7fffff
same_as_addr2line -af -b elf64-x86-64 --demangle=none main main+0x10 'main + 20' absent+4 _start
graft symbolize -f main+0x10 | has '^main$'
printf '\xef\xbb\xbf-f -e "a.out"\r\n\r\nmain+4\r\n' >options
expect_equal "$(./addr2line @options)" "$(addr2line -f main+4)"
for flag in -v -V --version; do ./addr2line $flag | has '^graft [0-9]'; done
./addr2line -H | has '^Usage'
same_as_addr2line --no-recursion-limit --recursion-limit -f main
expect_error 1 'has no section .absent' graft symbolize -j .absent 0
expect_error 2 'elf64-x86-64' graft symbolize -b pe-i386 0
expect_error 2 'choose from none' graft symbolize --demangle=pascal 0

deep=_Z4deep$(printf 'P%.0s' {1..1000})i$(printf 'i%.0s' {1..50})
gcc -x c - -o deep <<<"void $deep(void) {} int main(void) {}"
for flags in -fC -fCr -fCrR; do
    expect_equal "$(graft symbolize $flags -e deep "$deep" | head -n 1)" "$(addr2line $flags -e deep "$deep" | head -n 1)"
done
graft symbolize -fCr -e deep "$deep" | has '^deep\(int\*'
