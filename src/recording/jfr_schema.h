/*
 * The types of a JFR file that jpns writes or reads. async-profiler's converter reads the JDK's
 * types by position, so those keep its order of fields, and jpns's own facts go in pools of their
 * own under the same keys: a Frame for each Method, a Stack for each incomplete StackTrace, and a
 * Thread for each java.lang.Thread.
 */
#pragma once

#include <stddef.h>

#include "model/event.h"

enum {
    /* Of the jpns.* types. Raise it for a change that an older jpns would misread. */
    RECORDING_VERSION = 1,
    JFR_HEADER_SIZE = 68,
    JFR_METADATA_ID = 0,
    JFR_CHECKPOINT_ID = 1,
};

enum string_encoding {
    STRING_NULL,
    STRING_EMPTY,
    STRING_POOLED,
    STRING_UTF8,
    STRING_UTF16,
    STRING_LATIN1,
};

/* A type's number is its id in the files that jpns writes. */
enum jfr_type {
    JFR_UNKNOWN = 2,
    JFR_BOOLEAN,
    JFR_BYTE,
    JFR_CHAR,
    JFR_SHORT,
    JFR_INT,
    JFR_LONG,
    JFR_FLOAT,
    JFR_DOUBLE,
    JFR_STRING,
    JFR_TIMESTAMP,
    JFR_TIMESPAN,
    JFR_SYMBOL,
    JFR_FRAME_TYPE,
    JFR_THREAD_STATE,
    JFR_PACKAGE,
    JFR_CLASS_LOADER,
    JFR_CLASS,
    JFR_METHOD,
    JFR_STACK_FRAME,
    JFR_STACK_TRACE,
    JFR_THREAD,
    JFR_OWN_JVM,
    JFR_OWN_THREAD,
    JFR_OWN_FRAME,
    JFR_OWN_STACK,
    JFR_EXECUTION_SAMPLE,
    JFR_WALL_SAMPLE,
    JFR_COLLECTION,
    JFR_SAFEPOINT,
    JFR_INTERVAL,
    JFR_LOST,
    JFR_ALLOCATION,
    JFR_LOCK_WAIT,
    JFR_TOUCH,
    JFR_WRITTEN_TYPES,
    /* These are only read. */
    JFR_CPU_TIME_SAMPLE = JFR_WRITTEN_TYPES,
    JFR_SETTING,
    JFR_JVM_INFORMATION,
    JFR_TYPE_COUNT
};

/* clang-format off */
#define JFR_FIELD_NAMES(X) \
    X(startTime) X(duration) X(sampledThread) X(eventThread) X(stackTrace) X(state) X(samples) \
    X(timeSpan) X(osName) X(osThreadId) X(javaName) X(javaThreadId) X(virtual) X(classLoader) \
    X(name) X(package) X(modifiers) X(truncated) X(frames) X(method) X(lineNumber) \
    X(bytecodeIndex) X(type) X(descriptor) X(hidden) X(string) X(description) X(gcId) X(cause) \
    X(sumOfPauses) X(longestPause) X(count) X(jvm) X(cpuTime) X(virtualPasses) X(id) X(value) \
    X(javaArguments) X(pid) X(jvmVersion) X(formatVersion) X(title) X(mode) X(engine) X(rate) \
    X(flags) X(nid) X(kind) X(tier) X(compileId) X(offset) X(pc) X(className) X(compiler) \
    X(file) X(module) X(moduleVersion) X(symbol) X(shortSymbol) X(library) X(buildId) \
    X(incompleteReason) X(objectClass) X(weight) X(monitorClass) X(previousOwner) X(address) \
    X(holderStackTrace) X(released) X(cost) X(paused)
/* clang-format on */

enum jfr_field {
    FIELD_NONE,
#define X(name) FIELD_##name,
    JFR_FIELD_NAMES(X)
#undef X
    JFR_FIELD_COUNT
};

enum jfr_field_style {
    STYLE_PLAIN,
    STYLE_POOLED,
    STYLE_ARRAY,
    STYLE_TIMESTAMP,
    STYLE_TIMESPAN,
};

struct jfr_type_spec {
    const char *name;
    const char *super_type;
    bool is_simple; /* it stands for its one field */
    struct jfr_field_spec {
        enum jfr_field name;
        enum jfr_type type;
        enum jfr_field_style style;
    } fields[20]; /* up to one without a name */
};

extern const struct jfr_type_spec jfr_types[JFR_TYPE_COUNT];
extern const char *const jfr_field_names[JFR_FIELD_COUNT];

/* The keys are async-profiler's. */
enum jfr_frame_type {
    FRAME_TYPE_INTERPRETED,
    FRAME_TYPE_COMPILED,
    FRAME_TYPE_INLINED,
    FRAME_TYPE_NATIVE,
    FRAME_TYPE_CPP,
    FRAME_TYPE_KERNEL,
    FRAME_TYPE_C1,
    FRAME_TYPE_COUNT
};

extern const char *const jfr_frame_types[FRAME_TYPE_COUNT];

/* A state's key is its index plus 1. The first is for CPU mode, and the second for running threads.
 */
struct jfr_state {
    const char *name;
    enum java_state state;
    bool resting;
};

enum {
    JFR_STATE_COUNT = 7
};

extern const struct jfr_state jfr_states[JFR_STATE_COUNT];

/* Where a location keeps the strings of a Frame, in their order there, and the bits of its flags.
 */
struct frame_member {
    enum jfr_field field;
    size_t offset;
};

extern const struct frame_member jfr_frame_strings[11];
extern const size_t jfr_frame_flags[5];

enum {
    JVM_BLIND_TO_KERNEL = 1,
    JVM_BLIND_TO_PAUSES = 2,
    JVM_APPROXIMATE = 4,
};
