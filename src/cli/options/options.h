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

struct output_choice {
    const char *path; /* NULL if none was given */
    enum format format;
};

/* A time within a recording. */
struct moment {
    bool is_given;
    bool is_time_of_day;
    uint64_t ns; /* since its start, or since midnight */
};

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
    word_list outputs;
    VEC(struct output_choice) choices; /* one for each of those, or one by default but for --push */
    const char *output;                /* the last choice, with `format` */
    const char *format_name;           /* NULL if not given */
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
    bool minimal;
    bool unmounted_virtual;

    uint64_t duration_ns; /* 0: no limit */
    uint64_t loop_ns;     /* 0: no loop */
    double rate;
    enum sample_mode mode;
    bool mode_given;
    enum engine_choice engine;
    bool by_thread;
    bool by_line;
    bool by_offset;
    bool blame;
    const char *push; /* or NULL */
    word_list labels;

    word_list files;
    const char *base; /* or NULL */
    struct moment from, to;

    word_list commands;

    bool all;
    const char *incident_folder;
    const char *exec; /* or NULL */
    uint64_t max_size, max_pause_ns;
    double max_cpu, max_heap; /* in per cent; 0: none */
};
