# shellcheck shell=dash
# A tour of BusyBox's applets.
seq 20000 >numbers
sha256sum <numbers
awk '{ sums[$1 % 13] += $1 / 7 } END { for (i = 0; i < 13; i++) printf "%d %.6f\n", i, sums[i] }' numbers
sed -E 's/(.)(.)$/\2\1/' numbers | sort -rn | uniq | tee swapped | md5sum
grep -cE '^1.*(23|45)$' swapped
diff numbers swapped | wc -l
gzip -c numbers | gunzip | cmp - numbers
bzip2 -c numbers | bunzip2 | cmp - numbers
mkdir -p tree/inner
cp numbers swapped tree/inner
tar -cf - tree | tar -tf - | sort
find tree -type f -exec wc -c {} \; | sort
head -c 48 swapped | base64 | hexdump -C
date -u -d @1000000000
echo '2 200 ^ p' | dc
(echo $((1 / 0))) 2>/dev/null || echo "the shell recovered"
trap 'echo "got the signal"' USR1
kill -USR1 $$
echo "done"
