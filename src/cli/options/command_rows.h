/*
 * COMMAND(ID, name, what it takes, the rest of a struct command_spec). A row needs command_NAME()
 * in cli/commands/NAME.c. This file is included wherever the list is needed.
 */
/* clang-format off */
COMMAND(LIST, list, 0, {"[list]"}, "list the HotSpot JVMs in sight",
    .details = "Each line has the pid, the user, the JDK, and the main class or jar.")
COMMAND(WHY, why, TAKES_PID | TAKES_CORE, {"why [OPTIONS] PID|CORE"},
    "say what is wrong, on one screen", .format = FORMAT_TEXT,
    .details = "It watches a running JVM for a second. The cause of a hang comes first, and then "
               "what the other threads do.",
    .examples = {"jpns why 4242", "jpns why --check -d 5 -f json 4242"})
COMMAND(DUMP, dump, TAKES_PID | TAKES_CORE, {"[dump] [OPTIONS] PID|CORE"},
    "print every thread's mixed stack", .format = FORMAT_TEXT,
    .details = "A crash, deadlocks and threads that hold up a safepoint come first.",
    .examples = {"jpns 4242", "jpns --locals -t 'worker-*' 4242", "jpns -o crash.json core.4242"})
COMMAND(SAMPLE, sample, TAKES_PID | TAKES_LAUNCH,
    {"sample [OPTIONS] PID", "sample [OPTIONS] -- COMMAND..."},
    "sample, then write a profile", .format = FORMAT_HTML,
    .details = "COMMAND is started, and sampled until it ends. Without -o or -f, the profile "
               "goes to jpns-PID.html.",
    .examples = {"jpns sample -d 30 -o run.jfr -o run.html 4242",
                 "jpns sample -m wall -o wall.svg -- java -jar app.jar",
                 "jpns sample --loop 1m -o 'profile-%t.html' 4242"})
COMMAND(REPORT, report, TAKES_FILES, {"report [OPTIONS] FILE..."},
    "view, convert or compare recordings", .format = FORMAT_TEXT,
    .details = "FILE is a JFR file from jpns, the JDK or async-profiler, or has collapsed stacks. "
               "No JVM is needed.",
    .examples = {"jpns report run.jfr", "jpns report --from 90s --to 2m -o stall.html run.jfr",
                 "jpns report --base old.jfr new.jfr"})
COMMAND(TOP, top, TAKES_PID, {"top [OPTIONS] PID"}, "watch the hottest threads and methods",
    .details = "Into a pipe it prints plain snapshots.", .examples = {"jpns top 4242"})
COMMAND(HEAP, heap, TAKES_PID | TAKES_CORE, {"heap [OPTIONS] PID|CORE"},
    "show where the memory is", .format = FORMAT_TEXT,
    .details = "It counts the heap's objects by class, with no pause, and maps the resident "
               "memory.",
    .examples = {"jpns heap 4242", "jpns heap --freeze -o heap.json 4242"})
COMMAND(WATCH, watch, TAKES_PID, {"watch [OPTIONS] PID|--all"},
    "stay, and keep the evidence of trouble",
    .details = "On a problem, a passed threshold, SIGUSR1 or the JVM's end, it writes "
               "DIR/TIME-KIND/ with why.txt, dump.json and before.jfr, the last minute's samples.",
    .examples = {"jpns watch --dir incidents 4242",
                 "jpns watch --all --max-pause 1s --exec 'mail ops <$JPNS_INCIDENT/why.txt'"})
COMMAND(REPL, repl, TAKES_PID | TAKES_CORE, {"repl [OPTIONS] PID|CORE"},
    "inspect threads, frames and objects",
    .details = "It works on a snapshot while the JVM runs on. At its prompt, `help` lists the "
               "commands.",
    .examples = {"jpns repl 4242", "jpns repl -c 'thread main' -c bt core.4242"})
COMMAND(PACK, pack, TAKES_PID | TAKES_CORE, {"pack [OPTIONS] PID|CORE"},
    "keep the JVM's state in a small file",
    .details = "dump, why and repl take a pack in place of a CORE, on any machine and without the "
               "JDK. It can hold secrets, so only its owner may read it. Without -o, it goes to "
               "jpns-PID.pack.",
    .examples = {"jpns pack 4242", "jpns pack -o crash.pack core.4242"})
