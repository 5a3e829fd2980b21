/* The command line, parsed. */
#pragma once

#include "cli/options/spec.h"
#include "model/sample_mode.h"
#include "native/modules.h"

enum exit_status {
    EXIT_WRITTEN = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_PROBLEM = 3,
};

enum color_choice {
    COLOR_AUTO,
    COLOR_ALWAYS,
    COLOR_NEVER,
};

enum engine_choice {
    ENGINE_AUTO,
    ENGINE_PERF,
    ENGINE_PTRACE,
};

typedef VEC(const char *) word_list;

/* Defaults are filled in, and strings point into argv. */
struct options {
    enum command command;
    bool help; /* only `command` and `command_named` mean anything then */
    bool version;
    bool command_named;
    pid_t pid;        /* or 0 */
    const char *core; /* or NULL */
    char **launch;    /* sample -- COMMAND, or NULL */

    word_list threads;
    const char *output;      /* NULL if not given */
    const char *format_name; /* NULL if not given */
    enum format format;
    enum color_choice color;
    enum debuginfo_level debuginfo;
    enum unwinder unwinder;
    word_list debug_dirs;
    const char *sysroot;
    const char *java_home;
    bool never_stop;
    bool freeze;
    bool group;
    bool java_only;
    bool check;
    bool locals;
    bool unmounted_virtual;

    uint64_t duration_ns; /* 0: no limit */
    uint64_t loop_ns;     /* 0: no loop */
    double rate;
    enum sample_mode mode;
    enum engine_choice engine;
    bool by_thread;
    bool by_line;
    bool by_offset;

    word_list commands;
};
