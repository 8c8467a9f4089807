#!/usr/bin/env bash
# A shell reads the `graft compare` line that `optimize` prints as the words that were given.
. "$(dirname "$0")/../lib/harness.sh"

cat >subject.c <<'END'
static volatile int sum;
int main(void)
{
    for (int i = 0; i < 10000; i++)
        if (sum < 0)
            sum = i;
}
END
gcc -O0 subject.c -o 'the subject'
# shellcheck disable=SC2016
command=('./the subject' plain '' "it's" '$(touch made) *' $'two\nlines\\n\e!' $'\xff' '~')
graft optimize 'the subject' -o -fast -- "${command[@]}" >summary
has '^Measure the gain' summary
has '^  graft compare .* plain ' summary
hint=$(tail -n 1 summary)
eval "words=($hint)"
# shellcheck disable=SC2154
cmp <(printf '%s\0' "${words[@]}") <(printf '%s\0' graft compare 'the subject' ./-fast -- "${command[@]}")
