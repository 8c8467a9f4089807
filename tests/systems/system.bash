# shellcheck shell=bash
# Usage: system.bash SEED
# The work that is done inside a Debian root. What it prints does not depend on SEED, which is for GLib's tests.
set -euo pipefail
cd /tmp

# Each of these programs at least starts, and answers.
start_programs() {
    local program status
    dpkg --listfiles coreutils util-linux findutils diffutils dpkg apt libc-bin ncurses-bin |
        grep -E '^(/usr)?/s?bin/' | while read -r program; do
        [[ -f $program && $(head -c 4 "$program" | tr -d '\177') == ELF ]] || continue
        status=0
        timeout 60 "$program" --help </dev/null &>answer || status=$?
        echo "$program: status $status, $(cksum <answer)"
    done
}

use_text_tools() {
    seq 60000 | awk '{ printf "%d %x %.9g\n", $1 * 7919 % 10007, $1, sqrt($1) }' >numbers
    sort --parallel=4 -k1,1n -k3,3g numbers | tee sorted | sha512sum
    sed -E 's/([0-9]+) ([a-f]+)/\2 \1/' numbers | grep -cP '^[a-f]{2,} \d*7'
    { diff <(head -n 3000 sorted) <(head -n 4000 sorted | tac | sort -n) || true; } | b2sum
    cut -d ' ' -f 1 numbers | factor | tr ' ' '\n' | sort | uniq -c | base64 | md5sum
    find /usr/share/perl* -name '*.pm' -print0 | sort -z | xargs -0 cat | LC_ALL=C.UTF-8 wc
    busybox awk '{ sum += $3 } END { print sum }' numbers
    TZ=CET-1CEST,M3.5.0,M10.5.0/3 date -d '2001-09-09 next friday' '+%A %F %T %Z'
    getent passwd root
    dash -c 'trap "echo got the signal" USR1; kill -USR1 $$; (exit 7) & wait $! || echo "the child gave $?"'
}

# The C library has a module for each character set.
convert_text() {
    local set
    cat /usr/lib/*/gconv/gconv-modules{,.d/*} | awk '$1 == "module" && $2 == "INTERNAL" && !seen[$4]++ { print $3 }' |
        while read -r set; do
            printf 'Plain, gr\303\274n, \320\274\320\270\321\200, \346\227\245\346\234\254\n' |
                { iconv -c -f UTF-8 -t "$set" || true; } | { iconv -c -f "$set" -t UTF-8 || true; }
        done | cksum
}

compress() {
    local tool
    tar --sort=name -cf archive -C /usr/share perl
    truncate -s 3M archive
    for tool in 'gzip --no-name' bzip2 'xz -2 -T2 --block-size=1M' 'zstd -9 -T2'; do
        $tool <archive | tee packed | cksum
        ${tool%% *} -d <packed | cmp - archive
    done
}

use_perl() {
    perl -Mthreads -MPOSIX -MStorable=dclone -MData::Dumper -MDigest::SHA=sha1_hex -MEncode -MMath::BigInt \
        -MCompress::Zlib -MList::Util=sum -MUnicode::Normalize -e '
        $Data::Dumper::Sortkeys = 1;
        sub work {
            my ($number, %seen) = @_;
            eval { die { code => $_ % 7 } if $_ % 3; 1 } or $seen{$@->{code}}++ for 1 .. 5000 * $number;
            $seen{power} = length Math::BigInt->new($number + 2)**700;
            $seen{text} = encode "UTF-16", NFD "gr\x{fc}n" =~ s/(\w)/\U$1/r;
            return sha1_hex uncompress compress Dumper dclone \%seen;
        }
        print $_->join, "\n" for map { threads->create(\&work, $_) } 1 .. 4;
        print strftime("%j", gmtime 1e9), " ", sum(1 .. 100), "\n"'
}

use_python() {
    python3 - <<'END'
import concurrent.futures, ctypes, decimal, hashlib, json, lzma, re, sqlite3

def work(number):
    database = sqlite3.connect(":memory:")
    rows = database.execute("with recursive n(i) as (select 1 union all select i + 1 from n limit ?) "
                            "select i % 7, sum(i) from n group by 1", [5000 * number]).fetchall()
    text = re.sub(r"(\d)\1", "=", json.dumps([rows, str(decimal.Decimal(number).sqrt())]))
    return hashlib.sha256(lzma.decompress(lzma.compress(text.encode(), preset=1))).hexdigest()

print(*concurrent.futures.ThreadPoolExecutor(4).map(work, range(1, 5)), ctypes.CDLL(None).abs(-5))
END
}

# Builds a package, and installs and removes it in a folder that stands for a system.
use_dpkg() {
    local dpkg=(dpkg --root=/tmp/target --force-not-root --force-script-chrootless --log=/dev/null)
    mkdir -p package/{DEBIAN,usr/share} target/var/lib/dpkg/{info,updates}
    cp numbers package/usr/share
    printf '%s\n' 'Package: numbers' 'Version: 1.0' 'Architecture: all' 'Maintainer: Nobody' 'Description: numbers' \
        >package/DEBIAN/control
    printf '#!/bin/sh\necho "the script runs"\n' >package/DEBIAN/postinst
    chmod 755 package/DEBIAN/postinst
    SOURCE_DATE_EPOCH=1 dpkg-deb --root-owner-group -z1 --build package numbers.deb
    cksum numbers.deb
    "${dpkg[@]}" --install numbers.deb
    cmp numbers target/usr/share/numbers
    "${dpkg[@]}" --purge numbers
    dpkg-query --show | cksum
    apt-cache depends --recurse --installed perl | sort | cksum
}

# Left out are the tests that need a network, a message bus or a compiler, and those that spin, sleep or race.
run_glib_tests() {
    local left_out='socket|network|proxy|resolver|inet-|srvtarget|tls-|^(converter-stream|pollable)$'
    left_out+='|dbus|portal|monitor|notification|^(actions|gapplication|gmenumodel|debugcontroller)$|\.py$|static-link'
    left_out+='|performance|slow|timeout|timer|.-refcount|^(1bit-mutex|mutex|rwlock|thread-deprecated|threadtests)$'
    left_out+='|^(io-channel-basic|gsubprocess|mainloop|mapping|reference|sequence|spawn-multithreaded|unix)$'
    local test name command status seed
    printf -v seed 'R02S%032x' $(($1 + 1))
    for test in /usr/share/installed-tests/glib/*.test; do
        name=$(basename "$test" .test)
        [[ ! $name =~ $left_out ]] || continue
        read -ra command < <(sed -n 's/^Exec=//p' "$test")
        mkdir glib
        status=0
        (cd glib && timeout 300 "${command[@]}" --seed "$seed") &>log || status=$?
        echo "glib $name: status $status, $(grep -ac '^ok ' log) cases pass"
        ((status == 0)) || tail -n 5 log >&2
        chmod -R u+rwx glib
        rm -r glib
    done
}

start_programs
use_text_tools
convert_text
compress
use_perl
use_python
use_dpkg
timeout 120 /opt/tour 8
run_glib_tests "$1"
echo "the work ends"
