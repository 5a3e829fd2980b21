#include "repl/commands/commands.h"

#include "repl/address.h"
#include "repl/value.h"

#define GLOB_DETAILS                                                                               \
    "Case does not matter, and a word without wildcards matches anywhere in a name.\n"

#define ADDRESS_DETAILS                                                                            \
    "An address is a number; $pc, $sp or $fp of the selected frame; a register such\n"             \
    "as $rax; a library or a native symbol; or a path to an object, as `print` takes\n"            \
    "it. +NUMBER or -NUMBER may follow, without spaces.\n"

/* clang-format off */
const struct repl_command repl_commands[] = {
    {"threads", {NULL}, "[GLOB]", 0, ANY_WORDS, run_threads, complete_thread,
     "list the threads, and where each one is", GLOB_DETAILS},
    {"thread", {"t"}, "[SEL]", 0, ANY_WORDS, run_thread, complete_thread,
     "select a thread, or show the selected one",
     "SEL is a name, a glob, a tid, a 0x nid, or # and a Java thread id.\n"},
    {"bt", {"backtrace", "where"}, "[full] [N]", 0, 2, run_bt, NULL,
     "show the thread's frames, numbered",
     "N shows only the innermost N, and -N the outermost. `full` adds locals.\n"
     "Inlined frames have numbers of their own.\n"},
    {"frame", {"f"}, "[N]", 0, 1, run_frame, NULL,
     "select a frame, or show the selected one", NULL},
    {"up", {NULL}, "[N]", 0, 1, run_up, NULL, "select the caller", NULL},
    {"down", {NULL}, "[N]", 0, 1, run_down, NULL, "select the callee", NULL},
    {"info", {"i"}, "frame", 1, ANY_WORDS, run_info, complete_info,
     "show the frame's addresses, code and slots",
     "gdb's info threads, locals, args, registers and sharedlibrary work too.\n"},
    {"locals", {NULL}, "", 0, 0, run_locals, NULL,
     "show the Java frame's arguments and locals",
     "In a native frame it takes the nearest caller that has any. Names need javac -g.\n"},
    {"locks", {NULL}, "", 0, 0, run_locks, NULL,
     "show what the thread holds and waits for", NULL},
    {"print", {"p"}, "NAME[.FIELD|[INDEX]]...", 1, ANY_WORDS, run_print, complete_path,
     "show a value and its fields or elements",
     "NAME is a local, a field of `this`, a static field, a caller's local, a class\n"
     "or an object's address. A class shows its static fields, and needs no package\n"
     "if its name is unique. Collections, maps and atomics show what they hold, and\n"
     "small objects are opened a few levels deep. print/r shows only the fields.\n"
     "  print order.items[0]\n"
     "  print java.lang.System.lineSeparator\n"
     "  print 0x00000000fff01230.name\n"},
    {"find", {"pp"}, "ADDRESS", 1, 1, run_find, complete_address,
     "say what is at an address", ADDRESS_DETAILS},
    {"x", {NULL}, "ADDRESS [WORDS]", 1, 2, run_x, complete_address,
     "show words of memory, and what they point to",
     "WORDS is 8 unless given; x/WORDS works too.\n" ADDRESS_DETAILS},
    {"registers", {NULL}, "", 0, 0, run_registers, NULL,
     "show the CPU's registers",
     "They are the innermost frame's; but in a frame that a signal interrupted, and\n"
     "in its callers, they are those at the signal.\n"
     "A thread that rests in the kernel is not stopped, so only its pc and sp are\n"
     "known. With --freeze, and in a core, all registers are.\n"},
    {"list", {"l"}, "[LINE]", 0, 1, run_list, NULL,
     "show the frame's source; again for more",
     "Source is sought in the places given to `directory`, in the JDK's src.zip, on\n"
     "and around the class path, where debug information says, and in the working\n"
     "directory.\n"},
    {"directory", {NULL}, "[PATH]", 0, ANY_WORDS, run_directory, NULL,
     "add a folder, zip or jar of sources for `list`", NULL},
    {"bytecode", {NULL}, "", 0, 0, run_bytecode, NULL,
     "show the method's bytecodes, and the current one", NULL},
    {"disassemble", {NULL}, "[ADDRESS [COUNT]]", 0, 2, run_disassemble, complete_address,
     "show machine code at the pc, or at an address",
     "It needs the Capstone library.\n" ADDRESS_DETAILS},
    {"pns", {NULL}, "[SP FP PC]", 0, 3, run_pns, complete_address,
     "show the mixed stack, or walk from registers", ADDRESS_DETAILS},
    {"rewalk", {NULL}, "", 0, 0, run_rewalk, NULL,
     "walk the thread's stack again, as this jpns does",
     "A pack's frames are those that the jpns which made it found. This walks its\n"
     "copy of the stack anew, and prints the frames as `pns` does.\n"},
    {"ps", {NULL}, "", 0, 0, run_ps, NULL, "show the thread's Java frames", NULL},
    {"pss", {NULL}, "", 0, 0, run_pss, NULL, "show every thread's stack", NULL},
    {"why", {NULL}, "", 0, 0, run_why, NULL,
     "say what is wrong now, as `jpns why` does",
     "It watches a running JVM for a second, and leaves the snapshot as it is.\n"},
    {"findings", {NULL}, "", 0, 0, run_findings, NULL,
     "show a crash, deadlocks or a stuck safepoint", NULL},
    {"heap", {NULL}, "[N]", 0, 1, run_heap, NULL,
     "show the largest classes, and where the memory is",
     "It reads the JVM now, as `jpns heap` does. N is 20 unless given.\n"},
    {"instances", {NULL}, "CLASS [N]", 1, 2, run_instances, complete_class,
     "list objects of a class, for `print` to open",
     "N is 10 unless given. Subclasses are not included, but garbage is. An address\n"
     "holds until the next collection.\n"
     "  instances Order\n"
     "  instances byte[] 3\n"},
    {"flags", {NULL}, "[GLOB]", 0, 1, run_flags, complete_flag,
     "show the -XX flags, and who set them", GLOB_DETAILS},
    {"vmstructs", {NULL}, "[TYPE]", 0, ANY_WORDS, run_vmstructs, complete_type,
     "list the JVM's C++ types, or one type's fields",
     "A glob lists the types, fields and constants that match it.\n"},
    {"libraries", {NULL}, "[GLOB]", 0, ANY_WORDS, run_libraries, NULL,
     "list the native libraries", GLOB_DETAILS},
    {"refresh", {NULL}, "", 0, 0, run_refresh, NULL, "take a new snapshot", NULL},
    {"help", {"h", "?"}, "[COMMAND]", 0, 2, run_help, complete_command,
     "list the commands, or explain one", NULL},
    {"quit", {"q", "exit", "detach"}, "", 0, 0, run_quit, NULL, "leave, as Ctrl-D does", NULL},
    {0},
};
/* clang-format on */
