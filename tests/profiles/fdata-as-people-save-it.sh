#!/usr/bin/env bash
. "$(dirname "$0")/../lib/other_profilers.sh"

build_subject -pie
counts_as_fdata 5000
graft optimize subject -o expected --profile exact.fdata >/dev/null

expect_same_reading() {
    cat >variant.fdata
    graft optimize subject -o fast --profile variant.fdata 2>warnings >/dev/null
    cmp fast expected
    not test -s warnings
}
sed 's/$/\r/' exact.fdata | expect_same_reading
tr '\n' '\r' <exact.fdata | expect_same_reading
sed '1s/^/\xef\xbb\xbf/; G' exact.fdata | expect_same_reading
sed 's/ /\t/; s/$/  /' exact.fdata | head -c -1 | expect_same_reading
iconv -t UTF-16 exact.fdata | expect_same_reading
tac exact.fdata | expect_same_reading
{ echo boltedcollection && cat exact.fdata && echo '4 classify 3 3 [unknown] 0 5'; } | expect_same_reading

# A local function needs no number, unless it has a namesake.
has ' twin/2 ' exact.fdata
objcopy --localize-symbol classify subject with-local
graft optimize with-local -o fast --profile exact.fdata 2>warnings >/dev/null
not test -s warnings
sed 's, classify , classify/1 ,g' exact.fdata >numbered.fdata
graft optimize with-local -o numbered --profile numbered.fdata >/dev/null
cmp fast numbered
sed -E 's,( twin)/2 ,\1 ,g' exact.fdata >ambiguous.fdata
graft optimize subject -o fast --profile ambiguous.fdata 2>&1 | has "$(grep -c ' twin/2 ' exact.fdata) of its"

# expect_refused SED PATTERN
expect_refused() {
    sed "$1" exact.fdata >bad.fdata
    expect_error 1 "bad.fdata: $2" graft optimize subject -o refused --profile bad.fdata
}
expect_refused '3s/ [0-9]*$//' 'line 3: has 7 fields'
expect_refused '5s/$/x/' "line 5: '[0-9]+x' is no count"
expect_refused '4s/^./9/' "line 4: '9' is no kind"
expect_refused 's/^1 \([a-z]\)/1 other_\1/' '[0-9]+ of its [0-9]+ records fit no code of subject'
expect_refused '3s/ /\x00/' 'line 3: holds a zero byte'
expect_refused d 'holds no records'
expect_error 1 'subject: is no profile' graft optimize subject -o refused --profile subject
not test -e refused

echo '1 gone 0 1 classify 0 0 1' | cat exact.fdata - >stale.fdata
graft optimize subject -o fast --profile stale.fdata 2>&1 | has "1 of its .* first on line $(wc -l <stale.fdata)"

# One branch is enough to warm the code that leads to it.
grep -m1 '^1 classify [0-9a-f]* 1 on_usual 0 ' exact.fdata >sparse.fdata
graft optimize subject -o fast --profile sparse.fdata >/dev/null
objdump -d -j .graft.text --disassemble=classify fast | has 'je .*<classify.cold>'
