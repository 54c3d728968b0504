# Bash completion for cgsolve. Options, values and kinds come from the program's help, so they never go stale.

_cgsolve() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local word command='' words='' listed='' help

    # Bash splits --option=value into three words.
    if [[ $current == = ]]; then
        current=''
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ -z $command && $word =~ ^(solve|spmv|compare|info|gen)$ ]] && command=$word
    done
    help=$("${COMP_WORDS[0]}" ${command:+"$command"} --help 2>/dev/null)
    help=${help//$',\n                       '/, } # a long list goes on in the next line

    if [[ $help =~ $'\n  '"$previous"\ (NAME|WHEN)\ +([a-z0-9-]+(,\ [a-zN0-9:-]+)*) ]]; then
        words=${BASH_REMATCH[2]//,/}
        words=${words/gpu:N/}
        words=${words%:}
        [[ $current == *,* ]] && listed=${current%,*},
    elif [[ $current == -* ]]; then
        words=$(sed -n 's/^  \(-., \)\{0,1\}\(--[a-z0-9-]*\).*/\2/p' <<<"$help")
    elif [[ $previous == gen ]]; then
        words=$(sed -n 's/^  \([a-z][a-z0-9]*\) .*/\1/p' <<<"$help")
    elif ((COMP_CWORD == 1)) && [[ ${COMP_WORDS[0]} != *-mpi ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -W 'spmv compare info gen' -f -- "$current")
        return
    fi
    # With no match, bash completes file names.
    mapfile -t COMPREPLY < <(compgen -P "$listed" -W "$words" -- "${current##*,}")
}

complete -o default -F _cgsolve cgsolve cgsolve-mpi
