# Completion of jpns for bash. It works with or without the bash-completion package.

_jpns_options() {
    echo --never-stop --debuginfo --debug-dir --color --help --version
    case $1 in
    dump) echo --thread --output --format --group --locals --virtual --freeze --sysroot \
        --java-home --unwinder ;;
    sample) echo --thread --output --format --duration --rate --mode --engine --threads --lines \
        --offsets --loop ;;
    top) echo --thread --rate --mode --engine ;;
    repl) echo --virtual --freeze --command --sysroot --java-home --unwinder ;;
    esac
}

_jpns_takes_value() {
    case $1 in
    -[tofdrmc] | --thread | --output | --format | --duration | --rate | --mode | --engine | \
        --loop | --command | --sysroot | --java-home | --debuginfo | --debug-dir | --unwinder | \
        --color) return 0 ;;
    esac
    return 1
}

# _jpns_offer PREFIX COMPGEN_ARGUMENTS...
_jpns_offer() {
    local candidate
    [[ $2 == -W ]] || compopt -o filenames 2>/dev/null
    while IFS= read -r candidate; do
        COMPREPLY+=("$candidate")
    done < <(compgen "${@:2}" -- "$1")
}

# _jpns_value COMMAND OPTION PREFIX
_jpns_value() {
    local choices
    case $2 in
    -o | --output) _jpns_offer "$3" -f ;;
    --sysroot | --java-home | --debug-dir) _jpns_offer "$3" -d ;;
    -f | --format)
        choices="text json jstack"
        [[ $1 != sample ]] || choices="html svg collapsed json pprof speedscope"
        ;;
    -m | --mode) choices="cpu wall" ;;
    --engine) choices="auto perf ptrace" ;;
    --debuginfo) choices="auto full none" ;;
    --unwinder) choices="cached libunwind" ;;
    --color) choices="auto always never" ;;
    -d | --duration | --loop) choices="10s 30s 1m 5m 1h" ;;
    -r | --rate) choices="9 99 999" ;;
    esac
    _jpns_offer "$3" -W "${choices-}"
}

_jpns_pids() {
    local pid rest
    "${COMP_WORDS[0]/#\~\//$HOME/}" list 2>/dev/null | while read -r pid rest; do
        [[ -z $pid || $pid == *[!0-9]* ]] || echo "$pid"
    done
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
    COMPREPLY=()
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $option ]]; then
            # bash splits --option=value into three words.
            [[ $word == = ]] || option=
        elif [[ $word == -- && $command == sample ]]; then
            _jpns_launched $((i + 1))
            return
        elif _jpns_takes_value "$word"; then
            option=$word
        elif [[ -z $command$target && $word =~ ^(list|dump|sample|top|repl)$ ]]; then
            command=$word
        elif [[ $word != -* ]]; then
            target=$word
        fi
    done

    if [[ $option ]]; then
        _jpns_value "$command" "$option" "${current#=}"
    elif [[ $current == -* || $target || $command == list ]]; then
        _jpns_offer "$current" -W "$(_jpns_options "${command:-dump}")"
    else
        [[ $command ]] || _jpns_offer "$current" -W "list dump sample top repl"
        _jpns_offer "$current" -W "$(_jpns_pids)"
        # A folder's files would bury the pids, so cores are offered once nothing else fits.
        if [[ $command != sample && $command != top ]] && ((${#COMPREPLY[@]} == 0)); then
            _jpns_offer "$current" -f
        fi
    fi
    return 0
}

complete -F _jpns jpns
