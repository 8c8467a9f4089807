#!/usr/bin/env bash
# A page never takes the place of what was recorded, and does not go with the options of a printed report.
. "$(dirname "$0")/../lib/html_reports.sh"

build_paged -DROUNDS=1000
for kind in counts calls memory; do
    record_subject $kind
    expect_error 1 'subject: is a recorded program' graft report --html subject
done
./subject
expect_error 1 'is the recording or lies in it' graft report --html graft.data
expect_error 1 'is the recording or lies in it' graft report --html graft.data/page.html
expect_error 1 'absent/page.html: cannot write' graft report --html absent/page.html
expect_error 1 'absent' graft report absent --html page.html
expect_error 2 '--json goes with a printed report' graft report --html page.html --json
expect_error 2 '--limit goes with a printed report' graft report --html page.html --limit 3
expect_error 2 '--html needs a value' graft report --html ''
not test -e page.html
