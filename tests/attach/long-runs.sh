#!/usr/bin/env bash
# The options for long runs work on a running process, and the memory that they need goes with the detach.
. "$(dirname "$0")/../lib/attaching.sh"

# record_work OPTION...: records 50 calls of `work` in 23 threads. Each makes 2,000 calls.
record_work() {
    attach calls --function-restrict '^(work|work_step|library_step)$' --min-instructions 0 "$@"
    for _ in {1..10}; do tell work; done
    detach
    expect_restored "$subject"
    report_holds '.lost == 0 and .calls + (.left_out | add) == 100050'
}

start_workers
record_work --summary
expect_counts work=50 work_step=50000 library_step=50000
report_holds .is_summary
record_work --within '^work_step$'
report_holds '.left_out.within == 50 and calls_of("library_step") == 50000'
record_work --min-time 100s
report_holds '.left_out.min_time == 100050'
record_work --max-size 256K
report_holds '.left_out.max_size > 50000 and .calls > 5000'
tell work
end_subject
