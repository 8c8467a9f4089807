# `_graft_describe COMMAND`, which the build writes, sets `names` (all commands, with their summaries), `kinds`,
# `takes_command`, and `flags`, which are specifications for _arguments.

# _pids would offer only those of this terminal.
_graft_processes() {
    local -a processes
    local file
    for file in /proc/<->/comm(N); do
        processes+=("${file:h:t}:$(<$file)")
    done 2>/dev/null
    _describe process processes
}

_graft() {
    local -a names kinds flags
    local takes_command=false dashes=${words[(ie)--]}
    _graft_describe "$words[2]"
    if ((CURRENT == 2)) && [[ $PREFIX == -* ]]; then
        compadd -- --help --version
    elif ((CURRENT == 2)) || [[ $CURRENT == 3 && $words[2] == help ]]; then
        _describe command names
    elif $takes_command && ((dashes < CURRENT)); then
        shift $dashes words
        ((CURRENT -= dashes))
        _normal
    else
        shift words
        ((CURRENT--))
        (($#kinds)) && flags+=("1:kind:($kinds)")
        _arguments -s $flags '*:file:_files'
    fi
}

_graft "$@"
