# Completion of jpns for fish.
# Commands, options and their values are read from --help, so they are those of the jpns in use.

command -q jpns; or exit

set -g __jpns_commands (command jpns --help | string replace -rf '^  jpns \[?([a-z]+).*  .*' '$1')

# Succeeds if the line's command is the argument. Without a command word it is dump.
function __jpns_is
    set -l words (commandline -opc)
    contains -- -- $words; and return 1
    set -l named (string match -r -- '^(?:'(string join '|' $__jpns_commands)')$' $words[2..-1]) dump
    test $named[1] = $argv[1]
end

function __jpns_pids
    command jpns list 2>/dev/null | string replace -rf '^\s*(\d+)\s+(.*)' '$1\t$2'
end

function __jpns_launched
    set -l words (commandline -opc)
    set -l dashes (contains -i -- -- $words); or return
    set -e words[1..$dashes]
    complete -C (string join -- ' ' (string escape -- $words) (commandline -ct))
end

function __jpns_add_option -a command letter name value text
    set -l how -l $name -d $text
    test -z "$letter"; or set -a how -s $letter
    switch $value
        case ''
        case FILE
            set -a how -rF
        case DIR
            set -a how -xa '(__fish_complete_directories)'
        case T
            set -a how -xa '10s 30s 1m 5m 1h'
        case HZ
            set -a how -xa '9 99 999'
        case '*|*'
            set -a how -xa (string replace -a '|' ' ' $value)
        case '*'
            set -a how -x
    end
    complete -c jpns -n "__jpns_is $command" $how
end

complete -c jpns -f -a '(__jpns_launched)'
for command in $__jpns_commands
    set -l help (command jpns $command --help | string collect)
    set -l usage (string match -r '^(?:Usage:| {6}) jpns .*' -- (string split \n -- $help))
    set -l summary (string match -r '^[A-Z][^:]*(?=\.$)' -- (string split \n -- $help))[1]
    complete -c jpns -n "not __fish_seen_subcommand_from $__jpns_commands" -a $command -d "$summary"
    string match -qr 'PID|TARGET' -- $usage; and complete -c jpns -n "__jpns_is $command" -a '(__jpns_pids)'
    string match -qr 'CORE|TARGET|FILE' -- $usage; and complete -c jpns -n "__jpns_is $command" -F
    for row in (string replace -ra '\n {8,}' '  ' -- $help |
                string replace -rf '^  (?:-(.),|   ) --([a-z-]+) ?(\S*) +(.*)' '$1\t$2\t$3\t$4')
        __jpns_add_option $command (string split \t -- $row)
    end
end
