#!/usr/bin/env bash
# Commands whose output varies, that read their input, or that do their work only once.
. "$(dirname "$0")/../lib/tuning.sh"
. "$tests/lib/application.sh"

tune libmajor.so -o tuned -- sh -c './launcher 1 0; date +%N'
tuning_holds '.obstacle == null and (.output_compared | not)'

echo 1 | tune libmajor.so -o tuned -- xargs -r ./launcher 1
tuning_holds '.obstacle == null and .output_compared'

once=(sh -c '[ -e done ] || ./launcher 50 0; touch done')
tune -o fast --in ./libmajor.so -- "${once[@]}"
tuning_holds '.chosen == [] and (.obstacle | test("--prepare"))'
expect_bundled libmajor.so
tune -o fast --in ./libmajor.so --prepare 'rm -f done' -- "${once[@]}"
tuning_holds '.obstacle == null'

# shellcheck disable=SC2016
tune libmajor.so -o tuned -- sh -c './launcher $([ -e cached ] && echo 0 || echo 100) 0; touch cached'
tuning_holds '.obstacle | test("little work")'

expect_error 2 'command after --' graft optimize libmajor.so -o tuned --tune --profile none
expect_error 2 --tune graft optimize libmajor.so -o tuned --prepare true -- ./launcher 0 0
expect_error 2 --metric graft optimize libmajor.so -o tuned --tune --duration 1 -- ./launcher 0 0
expect_error 2 percentage graft optimize libmajor.so -o tuned --code-budget 0 -- ./launcher 0 0
