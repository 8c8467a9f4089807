#!/usr/bin/env bash
# Each line on a pipe is answered before the next is sent, however it is spelled.
. "$(dirname "$0")/../lib/debug_info.sh"

g++ -O2 -g "$sample" -o program
address=$(nm program | awk '$3 == "main" { print $1 }')
coproc graft symbolize -e program -f
ask() {
    printf '%b\n' "$1" >&"${COPROC[1]}"
    read -rt 30 function <&"${COPROC[0]}"
    read -rt 30 _ <&"${COPROC[0]}"
    expect_equal "$function" "$2"
}
for spelling in "$address" "0x$address" "0X${address^^}" " \t$address " "$address\r" "\xef\xbb\xbf$address"; do
    ask "$spelling" main
    ask , '??'
done
for nonsense in '' "${address}x" "-$address" "1$address"; do ask "$nonsense" '??'; done
input=${COPROC[1]}
exec {input}>&-
wait

expect_equal "$(printf '%s\r' "$address" '' "$address" | graft symbolize -e program -f | grep -c ^main)" 2
