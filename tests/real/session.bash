# shellcheck shell=bash
# Usage: session.bash FILTER
# Forks, signals, threads, locales, regular expressions, time zones, name look-ups and dlopen, through everyday tools.
seq 20000 | awk '{ printf "%d %x %.9g\n", $1 * 7919 % 10007, $1, sqrt($1) }' >numbers
sort --parallel=2 -k1,1n -k3,3g numbers | sha256sum
sed -E 's/([0-9]+) ([a-f]+)/\2 \1/' numbers | grep -cE '^[a-f]{2,} [0-9]*7'
mkdir -p tree/{a,b}/{c,d}
split -l 5000 numbers tree/a/c/part-
tar --sort=name --mtime=@0 -czf tree.tgz tree
tar -tzf tree.tgz
find tree -type f -name 'part-a[a-c]' -printf '%p %s\n' | sort

TZ=CET-1CEST,M3.5.0,M10.5.0/3 date -d @1000000000 '+%A %F %T %Z'
printf 'gr\303\274n\n' | LC_ALL=C.UTF-8 sed 's/.*/\U&/' | iconv -f UTF-8 -t UTF-16LE | od -An -tx1
printf '%a %10.3e %s\n' 0.1 12345.678 "$(id -un 0)"
perl -e 'use POSIX; eval { die "left by longjmp\n" }; print $@, strftime("%j\n", gmtime 1e9)'

trap 'echo "got the signal"' USR1
kill -USR1 $$
(exit 7) &
wait $! || echo "the child gave $?"
cat missing 2>&1 || true

"$1" <"$0"
echo "session ends"
