#!/usr/bin/env bash
# labels: real long
. "$(dirname "$0")/../lib/cpython_suite.sh"

rewrites=(shuffle counts optimize sampled) # a trace of its calls would fill the disk; cpython-core.sh has one

network='asyncio|asynchat|asyncore|ftplib|http|imaplib|_nis$|nntplib|poplib|robotparser|smtp|socket|ssl'
network+='|syslog|telnetlib|_timeout$|urllib|wsgiref|xmlrpc'
mapfile -t all < <("$interpreter" -m test --list-tests | grep -vE "$network")
expect_true "${#all[@]} > 350"
cpython_suite "${all[@]}"
