#!/usr/bin/env bash
# Types into real shells on a terminal, and looks at the words that `graft` then gets.
# labels: slow long
. "$(dirname "$0")/../lib/installing.sh"

install_build
mkdir work
touch "work/a program" work/recording.data
# A process whose number starts no other's.
sleep 300 &
while compgen -G "/proc/$!?*" >/dev/null; do
    sleep 300 &
done

# What is typed, with ~ for the tab key, and what it becomes.
cat >cases <<END
opt~|optimize
help sym~|help,symbolize
--ver~|--version
record sam~|record,samples
record -o counts mem~|record,-o,counts,memory
record calls rec~|record,calls,recording.data
instrument cal~ a~|instrument,calls,a program
instrument sam~|instrument,sam
record calls --dur~|record,calls,--duration
record calls --pid $!~1|record,calls,--pid,$!,1
record calls --pid=rec~|record,calls,--pid=rec
report --dur~|report,--dur
report --json rec~|report,--json,recording.data
report --by ra~|report,--by,rank
report --limit rec~|report,--limit,rec
export --to perf~|export,--to,perfetto
export --to=cha~|export,--to=champsim
export -o a~|export,-o,a program
simulate --policy fi~ --prefetch ne~|simulate,--policy,fifo,--prefetch,nextline
inspect --linkage global,we~|inspect,--linkage,global,weak
optimize --function-exc~|optimize,--function-exclude
optimize x --profile rec~|optimize,x,--profile,recording.data
optimize x -- sha256su~ rec~|optimize,x,--,sha256sum,recording.data
END
# An option without its last letter, where that starts no other.
for command in $(commands_in_help); do
    options_in_help "$command" >options
    for option in $(<options); do
        [[ $(grep -c -- "^${option%?}" options) != 1 ]] || echo "$command ${option%?}~|$command,$option"
    done
done >>cases

# type_into SETUP SHELL...
type_into() {
    {
        echo "$1"
        # shellcheck disable=SC2016
        echo 'graft() { local IFS=,; echo "$*" >>../words; }; cd work'
        cut -d '|' -f 1 cases | sed 's/^/graft /; s/~/\t/g'
        echo exit
    } >keys
    : >words
    HOME=$PWD TERM=dumb python3.11 "$tests/lib/type_keys.py" keys "${@:2}" >screen
    # zsh ends an option that needs a value with `=`.
    cut -d '|' -f 2 cases | diff - <(sed 's/=$//' words) || fail "in $2, after: $1"
}

type_into ". '$prefix/share/bash-completion/completions/graft'" bash --norc -i
type_into "XDG_DATA_DIRS='$prefix/share'; . /usr/share/bash-completion/bash_completion" bash --norc -i
type_into "fpath=('$prefix/share/zsh/site-functions' \$fpath); autoload compinit; compinit -uD" zsh -fi
