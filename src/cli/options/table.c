#include "cli/options/table.h"

enum {
    DUMP = 1 << COMMAND_DUMP,
    SAMPLE = 1 << COMMAND_SAMPLE,
    TOP = 1 << COMMAND_TOP,
    REPL = 1 << COMMAND_REPL,
    ALL = (1 << COMMAND_COUNT) - 1,
};

/* clang-format off */
const struct command_spec command_specs[COMMAND_COUNT] = {
    [COMMAND_LIST] = {"list", {"[list]"},
        "list the HotSpot JVMs in sight", {NULL}},
    [COMMAND_DUMP] = {"dump", {"[dump] [OPTIONS] PID|CORE"},
        "print every thread's mixed stack",
        {"jpns 4242", "jpns --locals -t 'worker-*' 4242", "jpns -o crash.json core.4242"}},
    [COMMAND_SAMPLE] = {"sample", {"sample [OPTIONS] PID", "sample [OPTIONS] -- COMMAND..."},
        "sample, then write a profile",
        {"jpns sample -d 30 4242", "jpns sample -m wall -o wall.svg -- java -jar app.jar",
         "jpns sample --loop 1m -o 'profile-%t.html' 4242"}},
    [COMMAND_TOP] = {"top", {"top [OPTIONS] PID"},
        "watch the hottest threads and methods", {"jpns top 4242"}},
    [COMMAND_REPL] = {"repl", {"repl [OPTIONS] PID|CORE"},
        "inspect threads, frames and objects",
        {"jpns repl 4242", "jpns repl -c 'thread main' -c bt core.4242"}},
};

const struct option_spec option_specs[OPTION_COUNT] = {
    [OPTION_THREAD] = {"thread", 't', DUMP | SAMPLE | TOP, "SEL",
        "only these threads: a tid, a 0x nid or a name glob; repeatable", FOR_ANY_TARGET},
    [OPTION_OUTPUT] = {"output", 'o', DUMP | SAMPLE, "FILE",
        "write to FILE, or to stdout for -; its suffix picks the format", FOR_ANY_TARGET},
    [OPTION_FORMAT] = {"format", 'f', DUMP | SAMPLE, "FORMAT",
        "the format; the first is the default", FOR_ANY_TARGET},
    [OPTION_GROUP] = {"group", 0, DUMP, NULL,
        "print identical stacks once, with their threads", FOR_ANY_TARGET},
    [OPTION_LOCALS] = {"locals", 0, DUMP, NULL,
        "show the arguments and locals of Java frames", FOR_ANY_TARGET},
    [OPTION_VIRTUAL] = {"virtual", 0, DUMP | REPL, NULL,
        "show unmounted virtual threads too", FOR_ANY_TARGET},
    [OPTION_FREEZE] = {"freeze", 0, DUMP | REPL, NULL,
        "stop all threads, for one consistent instant; repl keeps them stopped", FOR_LIVE},
    [OPTION_DURATION] = {"duration", 'd', SAMPLE, "T",
        "stop after T: 30, 30s, 500ms, 2m, 1h (default: at Ctrl-C or the JVM's end)",
        FOR_ANY_TARGET},
    [OPTION_RATE] = {"rate", 'r', SAMPLE | TOP, "HZ",
        "samples a second for each thread (default: 99)", FOR_ANY_TARGET},
    [OPTION_MODE] = {"mode", 'm', SAMPLE | TOP, "cpu|wall",
        "sample running threads (the default), or waiting ones too", FOR_ANY_TARGET},
    [OPTION_ENGINE] = {"engine", 0, SAMPLE | TOP, "auto|perf|ptrace",
        "how running threads are captured", FOR_ANY_TARGET},
    [OPTION_THREADS] = {"threads", 0, SAMPLE, NULL,
        "split the profile by thread", FOR_ANY_TARGET},
    [OPTION_LINES] = {"lines", 0, SAMPLE, NULL,
        "split frames by source line", FOR_ANY_TARGET},
    [OPTION_OFFSETS] = {"offsets", 0, SAMPLE, NULL,
        "split native frames by library+0xoffset", FOR_ANY_TARGET},
    [OPTION_LOOP] = {"loop", 0, SAMPLE, "T",
        "write a profile every T; in FILE, %p is the pid and %t the time", FOR_ANY_TARGET},
    [OPTION_COMMAND] = {"command", 'c', REPL, "COMMAND",
        "run this command and leave; repeatable", FOR_ANY_TARGET},
    [OPTION_NEVER_STOP] = {"never-stop", 0, ALL, NULL,
        "use no ptrace; what needs a stop is reported as missing", FOR_LIVE},
    [OPTION_SYSROOT] = {"sysroot", 0, DUMP | REPL, "DIR",
        "where a core's mapped files are now", FOR_CORE},
    [OPTION_JAVA_HOME] = {"java-home", 0, DUMP | REPL, "DIR",
        "where a core's JDK is now", FOR_CORE},
    [OPTION_DEBUGINFO] = {"debuginfo", 0, ALL, "auto|full|none",
        "whose DWARF gives native inlines and lines: that of up to 16 MB (the default), "
        "all (the default for cores) or none", FOR_ANY_TARGET},
    [OPTION_DEBUG_DIR] = {"debug-dir", 0, ALL, "DIR",
        "one more place for separate debug files; repeatable", FOR_ANY_TARGET},
    [OPTION_UNWINDER] = {"unwinder", 0, DUMP | REPL, "cached|libunwind",
        "libunwind gives a second opinion on native frames", FOR_ANY_TARGET},
    [OPTION_COLOR] = {"color", 0, ALL, "auto|always|never",
        "auto uses colour on a terminal, unless NO_COLOR is set", FOR_ANY_TARGET},
    [OPTION_HELP] = {"help", 'h', ALL, NULL, "show this help", FOR_ANY_TARGET},
    [OPTION_VERSION] = {"version", 'V', ALL, NULL, "show the version", FOR_ANY_TARGET},
};
/* clang-format on */

const struct format_spec format_specs[] = {
    {"text", FORMAT_TEXT, COMMAND_DUMP, {".txt"}},
    {"json", FORMAT_JSON, COMMAND_DUMP, {".json"}},
    {"jstack", FORMAT_JSTACK, COMMAND_DUMP, {".jstack", ".tdump"}},
    {"html", FORMAT_HTML, COMMAND_SAMPLE, {".html", ".htm"}},
    {"svg", FORMAT_SVG, COMMAND_SAMPLE, {".svg"}},
    {"collapsed", FORMAT_COLLAPSED, COMMAND_SAMPLE, {".collapsed", ".folded", ".txt"}},
    {"json", FORMAT_JSON, COMMAND_SAMPLE, {".json"}},
    {"pprof", FORMAT_PPROF, COMMAND_SAMPLE, {".pprof", ".pb.gz", ".pb"}},
    {"speedscope", FORMAT_SPEEDSCOPE, COMMAND_SAMPLE, {".speedscope.json", ".speedscope"}},
    {0},
};

void text_add_formats(struct text *text, enum command command)
{
    const char *separator = "";
    for (const struct format_spec *spec = format_specs; spec->name; spec++) {
        if (spec->command == command) {
            text_printf(text, "%s%s", separator, spec->name);
            separator = "|";
        }
    }
}
