#!/usr/bin/env bash
# Sampling by ptrace cuts no large blocking call short, and leaves the short counts that a program gets without Graft.
. "$(dirname "$0")/../lib/sampling.sh"

gcc -O2 "$tests/samples/bulk_calls.c" -o bulk_calls
./bulk_calls all
record ./no-perf-events --frequency 5000 -- ./bulk_calls all
record ./no-perf-events --frequency 5000 --wall -- ./bulk_calls all
expect_true "$(samples ';main;.*writev') > 0"

# The recording ends while the rest of a write is blocked. No byte is lost or comes twice.
mkfifo pipe
./bulk_calls endless >pipe &
subject=$!
exec 3<pipe
wait_for grep -q '^1 0x1 .* 0x100000 ' /proc/$subject/syscall
./no-perf-events "$build/$recorder_build" record samples -o rec --wall --pid $subject &
recorder=$!
wait_for grep -q '^TracerPid:.[1-9]' /proc/$subject/status
kill -WINCH $subject
wait_for grep -q '^1 0x1 [^ ]* 0xf.... ' /proc/$subject/syscall
head -c 200000 <&3 >taken
kill -TERM $recorder
wait $recorder || true
head -c 2800000 <&3 >>taken
kill $subject
cmp taken <(./bulk_calls endless | head -c 3000000)
