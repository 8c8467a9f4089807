# shellcheck shell=bash
# `_graft_describe COMMAND`, which the build writes, sets `names` (all commands), `kinds`, `takes_command` and `flags`.
# That takes each option to its value: nothing, @files, @processes, or @words and the choices.

_graft_words() {
    mapfile -t COMPREPLY < <(compgen -W "$*" -- "$current")
}

# With no answer, readline completes and quotes file names itself.
_graft_files() {
    compopt -o default
}

_graft_value() {
    local processes
    case $1 in
    @files) _graft_files ;;
    @processes)
        processes=(/proc/[0-9]*)
        _graft_words "${processes[@]#/proc/}"
        ;;
    *) mapfile -t COMPREPLY < <(compgen -P "${current%"${current##*,}"}" -W "${1#@words}" -- "${current##*,}") ;;
    esac
}

# The word of number $1 starts another command.
_graft_other_command() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif ((COMP_CWORD == $1)) && [[ $current != */* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$current")
    else
        _graft_files
    fi
}

_graft() {
    local current=$2 names=() kinds=() takes_command=false value='' word i
    local -A flags=()
    COMPREPLY=()
    _graft_describe "${COMP_WORDS[1]}"
    if ((COMP_CWORD == 1)) || [[ $COMP_CWORD == 2 && ${COMP_WORDS[1]} == help ]]; then
        _graft_words "${names[@]}" help --help --version
        return
    fi
    for ((i = 2; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == -- ]] && $takes_command; then
            _graft_other_command $((i + 1))
            return
        fi
        [[ " ${kinds[*]} " != *" $word "* || -n $value ]] || kinds=()
        [[ $word == = ]] || value=${flags[${word:-none}]-} # bash splits --option=value into three words
    done
    if [[ -n $value ]]; then
        _graft_value "$value"
    elif [[ $current == -* ]]; then
        _graft_words "${!flags[@]}"
    elif ((${#kinds[@]})); then
        _graft_words "${kinds[@]}"
    else
        _graft_files
    fi
}

complete -F _graft graft
