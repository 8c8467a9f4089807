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
