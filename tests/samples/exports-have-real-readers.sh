#!/usr/bin/env bash
# pprof and flamegraph.pl read the exports, whatever the names hold.
. "$(dirname "$0")/../lib/sampling.sh"

name='say<"a;b">&'\''c'\'' d'
objcopy --redefine-sym "heavy=$name" --redefine-sym $'light=two\nlines\xff' spinner
record env -- ./spinner
graft export rec --to folded -o folded
all=$(samples .)
odd=$(figure rec "$name" total_samples)
expect_true "$odd > 0"

perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl folded >graph.svg 2>complaints
expect_equal "$(cat complaints)" ''
python3.11 -c 'import xml.etree.ElementTree as tree
for title in tree.parse("graph.svg").iterfind(".//{*}title"): print(title.text)' >titles
has "^all \($all samples" titles
grep -F "$(tr ';<>' ':()' <<<"$name") ($odd samples" titles # it makes angle brackets round
grep -F 'two\x0alines\xff (' titles

graft export rec --to pprof -o profile.pb.gz
pprof() { HOME=$PWD go tool pprof -symbolize=none "$@" profile.pb.gz; }
pprof -top -sample_index=samples >top
has "of $all total" top
expect_equal "$(grep -F "$name" top | awk '{ print $4 }')" "$odd"
pprof -top -unit=ms | has "of ${all}ms total"
pprof -traces | grep -A 2 -m 1 ' spin$' | has ' main$'
