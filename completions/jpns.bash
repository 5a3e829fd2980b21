# Completion of jpns for bash. It works with or without the bash-completion package.
# Commands, options and their values are read from --help, so they are those of the jpns in use.

_jpns_run() {
    "${COMP_WORDS[0]/#\~\//$HOME/}" "$@" 2>/dev/null
}

# _jpns_placeholder HELP OPTION: prints FILE, a|b or the like, and nothing for a switch.
_jpns_placeholder() {
    local letter name value
    while IFS=: read -r letter name value; do
        [[ $2 != "$name" && $2 != "${letter:-$name}" ]] || echo "$value"
    done < <(sed -En 's/^  ((-.),|   ) (--[a-z-]+) ?([^ ]*).*/\2:\3:\4/p' <<<"$1")
}

# _jpns_offer PREFIX COMPGEN_ARGUMENTS...
_jpns_offer() {
    local candidate
    [[ $2 == -W ]] || compopt -o filenames 2>/dev/null
    while IFS= read -r candidate; do
        COMPREPLY+=("$candidate")
    done < <(compgen "${@:2}" -- "$1")
}

# _jpns_value PLACEHOLDER PREFIX
_jpns_value() {
    case $1 in
    FILE) _jpns_offer "$2" -f ;;
    DIR) _jpns_offer "$2" -d ;;
    T) _jpns_offer "$2" -W "10s 30s 1m 5m 1h" ;;
    HZ) _jpns_offer "$2" -W "9 99 999" ;;
    *\|*) _jpns_offer "$2" -W "${1//|/ }" ;;
    esac
}

# Completes the command line that follows "--", which starts at word $1.
_jpns_launched() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif ((COMP_CWORD == $1)); then
        _jpns_offer "${COMP_WORDS[COMP_CWORD]}" -c
    else
        _jpns_offer "${COMP_WORDS[COMP_CWORD]}" -f
    fi
}

_jpns() {
    local current=${COMP_WORDS[COMP_CWORD]} command='' target='' option='' word i
    local help commands usage=''
    COMPREPLY=()
    help=$(_jpns_run --help) || return 0
    commands=$(sed -En 's/^  jpns \[?([a-z]+).*/\1/p' <<<"$help" | uniq | tr '\n' ' ')
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $option ]]; then
            # bash splits --option=value into three words.
            [[ $word == = ]] || option=
        elif [[ $word == -- && $usage == *'-- COMMAND'* ]]; then
            _jpns_launched $((i + 1))
            return
        elif [[ $word == -* ]]; then
            [[ -z $(_jpns_placeholder "$help" "$word") ]] || option=$word
        elif [[ -z $command$target && " $commands" == *" $word "* ]]; then
            command=$word
            usage=$(_jpns_run "$command" --help | sed '/^$/q')
        else
            target=$word
        fi
    done

    help=$(_jpns_run "${command:-dump}" --help)
    usage=${help%%$'\n\n'*}
    if [[ $option ]]; then
        _jpns_value "$(_jpns_placeholder "$help" "$option")" "${current#=}"
    elif [[ $current != -* && $usage == *FILE...* ]]; then
        _jpns_offer "$current" -f
    elif [[ $current == -* || $target || ! $usage =~ PID|TARGET ]]; then
        _jpns_offer "$current" -W "$(sed -En 's/^  (-.,|   ) (--[a-z-]+).*/\2/p' <<<"$help")"
    else
        [[ $command ]] || _jpns_offer "$current" -W "$commands"
        _jpns_offer "$current" -W "$(_jpns_run list | sed -En 's/^ *([0-9]+) .*/\1/p')"
        # A folder's files would bury the pids, so cores are offered once nothing else fits.
        if [[ $usage =~ CORE|TARGET ]] && ((${#COMPREPLY[@]} == 0)); then
            _jpns_offer "$current" -f
        fi
    fi
    return 0
}

complete -F _jpns jpns
