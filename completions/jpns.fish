# Completion of jpns for fish.

# Succeeds if the line's command is one of the arguments. Without a command word it is dump.
function __jpns_is
    set -l words (commandline -opc)
    contains -- -- $words; and return 1
    set -l named (string match -r -- '^(?:list|dump|sample|top|repl)$' $words[2..-1]) dump
    contains -- $named[1] $argv
end

function __jpns_pids
    set -l program (commandline -opc)[1]
    command -q -- $program; or return
    command $program list 2>/dev/null | string replace -rf '^\s*(\d+)\s+(.*)' '$1\t$2'
end

function __jpns_launched
    set -l words (commandline -opc)
    set -l dashes (contains -i -- -- $words); or return
    set -e words[1..$dashes]
    complete -C (string join -- ' ' (string escape -- $words) (commandline -ct))
end

set -l first 'not __fish_seen_subcommand_from list dump sample top repl'
complete -c jpns -f
complete -c jpns -n $first -a list -d 'List the HotSpot JVMs in sight'
complete -c jpns -n $first -a dump -d "Print every thread's mixed stack"
complete -c jpns -n $first -a sample -d 'Sample, then write a profile'
complete -c jpns -n $first -a top -d 'Watch the hottest threads and methods'
complete -c jpns -n $first -a repl -d 'Inspect threads, frames and objects'
complete -c jpns -n '__jpns_is dump sample top repl' -a '(__jpns_pids)'
complete -c jpns -n '__jpns_is dump repl' -F
complete -c jpns -a '(__jpns_launched)'

set -l on '__jpns_is list dump sample top repl'
complete -c jpns -n $on -l never-stop -d 'Use no ptrace'
complete -c jpns -n $on -l debuginfo -xa 'auto full none' -d 'Whose DWARF gives inlines and lines'
complete -c jpns -n $on -l debug-dir -xa '(__fish_complete_directories)' -d 'A place for debug files'
complete -c jpns -n $on -l color -xa 'auto always never' -d 'When to use colour'
complete -c jpns -n $on -s h -l help -d 'Show help'
complete -c jpns -n $on -s V -l version -d 'Show the version'

complete -c jpns -n '__jpns_is dump sample top' -s t -l thread -x -d 'Only these threads'
complete -c jpns -n '__jpns_is dump sample' -s o -l output -rF -d 'Write to this file'

set on '__jpns_is dump'
complete -c jpns -n $on -s f -l format -xa 'text json jstack' -d 'The format'
complete -c jpns -n $on -l group -d 'Print identical stacks once'
complete -c jpns -n $on -l locals -d 'Show the arguments and locals of Java frames'

set on '__jpns_is dump repl'
complete -c jpns -n $on -l virtual -d 'Show unmounted virtual threads too'
complete -c jpns -n $on -l freeze -d 'Stop all threads, for one consistent instant'
complete -c jpns -n $on -l sysroot -xa '(__fish_complete_directories)' -d "A core's mapped files"
complete -c jpns -n $on -l java-home -xa '(__fish_complete_directories)' -d "A core's JDK"
complete -c jpns -n $on -l unwinder -xa 'cached libunwind' -d 'How native frames are unwound'

set on '__jpns_is sample top'
complete -c jpns -n $on -s r -l rate -xa '9 99 999' -d 'Samples a second for each thread'
complete -c jpns -n $on -s m -l mode -xa 'cpu wall' -d 'Running threads, or waiting ones too'
complete -c jpns -n $on -l engine -xa 'auto perf ptrace' -d 'How running threads are captured'

set on '__jpns_is sample'
complete -c jpns -n $on -s f -l format -xa 'html svg collapsed json pprof speedscope' -d 'The format'
complete -c jpns -n $on -s d -l duration -xa '10s 30s 1m 5m 1h' -d 'Stop after this time'
complete -c jpns -n $on -l threads -d 'Split the profile by thread'
complete -c jpns -n $on -l lines -d 'Split frames by source line'
complete -c jpns -n $on -l offsets -d 'Split native frames by library and offset'
complete -c jpns -n $on -l loop -xa '10s 30s 1m 5m 1h' -d 'Write a profile at this interval'

set on '__jpns_is repl'
complete -c jpns -n $on -s c -l command -x -d 'Run this command and leave'
