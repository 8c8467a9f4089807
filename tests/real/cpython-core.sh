#!/usr/bin/env bash
# labels: real long
. "$(dirname "$0")/../lib/cpython_suite.sh"

cpython_suite test_grammar test_generators test_class test_struct test_dictviews test_with
