#include "recording/jfr_schema.h"

const char *const jfr_field_names[JFR_FIELD_COUNT] = {"",
#define X(name) #name,
                                                      JFR_FIELD_NAMES(X)};

/* clang-format off */
#define PLAIN(name, type) {FIELD_##name, JFR_##type, STYLE_PLAIN}
#define POOLED(name, type) {FIELD_##name, JFR_##type, STYLE_POOLED}
#define SYMBOL(name) POOLED(name, SYMBOL)
#define SPAN(name) {FIELD_##name, JFR_LONG, STYLE_TIMESPAN}
#define EVENT(name, ...) \
    {name, "jdk.jfr.Event", .fields = {{FIELD_startTime, JFR_LONG, STYLE_TIMESTAMP}, __VA_ARGS__}}
#define ANNOTATION(name) {name, "java.lang.annotation.Annotation", .fields = {PLAIN(value, STRING)}}
#define SIMPLE(name, field) {name, .is_simple = true, .fields = {PLAIN(field, STRING)}}
#define STRUCT(name, ...) {name, .fields = {__VA_ARGS__}}

const struct jfr_type_spec jfr_types[JFR_TYPE_COUNT] = {
    [JFR_BOOLEAN] = {.name = "boolean"}, [JFR_BYTE] = {.name = "byte"},
    [JFR_CHAR] = {.name = "char"}, [JFR_SHORT] = {.name = "short"},
    [JFR_INT] = {.name = "int"}, [JFR_LONG] = {.name = "long"},
    [JFR_FLOAT] = {.name = "float"}, [JFR_DOUBLE] = {.name = "double"},
    [JFR_STRING] = {.name = "java.lang.String"},
    [JFR_TIMESTAMP] = ANNOTATION("jdk.jfr.Timestamp"),
    [JFR_TIMESPAN] = ANNOTATION("jdk.jfr.Timespan"),

    [JFR_SYMBOL] = SIMPLE("jdk.types.Symbol", string),
    [JFR_FRAME_TYPE] = SIMPLE("jdk.types.FrameType", description),
    [JFR_THREAD_STATE] = SIMPLE("jdk.types.ThreadState", name),
    [JFR_PACKAGE] = STRUCT("jdk.types.Package", SYMBOL(name)),
    [JFR_CLASS_LOADER] = STRUCT("jdk.types.ClassLoader", POOLED(type, CLASS), SYMBOL(name)),
    [JFR_CLASS] = STRUCT("java.lang.Class", POOLED(classLoader, CLASS_LOADER), SYMBOL(name),
        POOLED(package, PACKAGE), PLAIN(modifiers, INT)),
    [JFR_METHOD] = STRUCT("jdk.types.Method", POOLED(type, CLASS), SYMBOL(name),
        SYMBOL(descriptor), PLAIN(modifiers, INT), PLAIN(hidden, BOOLEAN)),
    [JFR_STACK_FRAME] = STRUCT("jdk.types.StackFrame", POOLED(method, METHOD),
        PLAIN(lineNumber, INT), PLAIN(bytecodeIndex, INT), POOLED(type, FRAME_TYPE)),
    [JFR_STACK_TRACE] = STRUCT("jdk.types.StackTrace", PLAIN(truncated, BOOLEAN),
        {FIELD_frames, JFR_STACK_FRAME, STYLE_ARRAY}),
    [JFR_THREAD] = STRUCT("java.lang.Thread", PLAIN(osName, STRING), PLAIN(osThreadId, LONG),
        PLAIN(javaName, STRING), PLAIN(javaThreadId, LONG), PLAIN(virtual, BOOLEAN)),

    /* The converter can skip only varints and strings, so the rate is a string. */
    [JFR_OWN_JVM] = STRUCT("jpns.types.Jvm", PLAIN(formatVersion, INT), PLAIN(pid, LONG),
        PLAIN(flags, INT), PLAIN(jvmVersion, STRING), PLAIN(title, STRING), PLAIN(mode, STRING),
        PLAIN(engine, STRING), PLAIN(rate, STRING)),
    [JFR_OWN_THREAD] = STRUCT("jpns.types.Thread", POOLED(jvm, OWN_JVM), PLAIN(nid, LONG)),
    [JFR_OWN_FRAME] = STRUCT("jpns.types.Frame", PLAIN(kind, INT), PLAIN(flags, INT),
        PLAIN(tier, INT), PLAIN(lineNumber, INT), PLAIN(bytecodeIndex, INT), PLAIN(compileId, INT),
        PLAIN(offset, LONG), PLAIN(pc, LONG), SYMBOL(className), SYMBOL(name), SYMBOL(descriptor),
        SYMBOL(compiler), SYMBOL(file), SYMBOL(module), SYMBOL(moduleVersion), SYMBOL(symbol),
        SYMBOL(shortSymbol), SYMBOL(library), SYMBOL(buildId)),
    [JFR_OWN_STACK] = STRUCT("jpns.types.Stack", SYMBOL(incompleteReason)),

    [JFR_EXECUTION_SAMPLE] = EVENT("jdk.ExecutionSample", POOLED(sampledThread, THREAD),
        POOLED(stackTrace, STACK_TRACE), POOLED(state, THREAD_STATE)),
    [JFR_WALL_SAMPLE] = EVENT("profiler.WallClockSample", POOLED(sampledThread, THREAD),
        POOLED(stackTrace, STACK_TRACE), POOLED(state, THREAD_STATE), PLAIN(samples, INT),
        SPAN(timeSpan)),
    [JFR_COLLECTION] = EVENT("jdk.GarbageCollection", SPAN(duration), POOLED(jvm, OWN_JVM),
        PLAIN(count, LONG), PLAIN(gcId, INT), SYMBOL(name), SYMBOL(cause), SPAN(sumOfPauses),
        SPAN(longestPause)),
    [JFR_SAFEPOINT] = EVENT("jpns.Safepoint", SPAN(duration), POOLED(jvm, OWN_JVM),
        PLAIN(count, LONG)),
    [JFR_INTERVAL] = EVENT("jpns.Interval", SPAN(duration), POOLED(jvm, OWN_JVM), SPAN(cpuTime),
        SPAN(longestPause), PLAIN(virtualPasses, LONG), SPAN(cost), SPAN(paused)),
    [JFR_LOST] = EVENT("jpns.LostSamples", SPAN(duration), POOLED(jvm, OWN_JVM),
        PLAIN(count, LONG)),
    [JFR_ALLOCATION] = EVENT("jdk.ObjectAllocationSample", POOLED(eventThread, THREAD),
        POOLED(stackTrace, STACK_TRACE), POOLED(objectClass, CLASS), PLAIN(weight, LONG),
        PLAIN(samples, LONG), SYMBOL(className)),
    [JFR_LOCK_WAIT] = EVENT("jdk.JavaMonitorEnter", SPAN(duration), POOLED(eventThread, THREAD),
        POOLED(stackTrace, STACK_TRACE), POOLED(monitorClass, CLASS), POOLED(previousOwner, THREAD),
        PLAIN(address, LONG), POOLED(holderStackTrace, STACK_TRACE), POOLED(state, THREAD_STATE),
        PLAIN(samples, LONG), SYMBOL(className)),
    [JFR_TOUCH] = EVENT("jpns.MemoryTouch", POOLED(eventThread, THREAD),
        POOLED(stackTrace, STACK_TRACE), PLAIN(weight, LONG), PLAIN(released, LONG),
        PLAIN(samples, LONG), SYMBOL(className)),

    [JFR_CPU_TIME_SAMPLE] = {.name = "jdk.CPUTimeSample"},
    [JFR_SETTING] = {.name = "jdk.ActiveSetting"},
    [JFR_JVM_INFORMATION] = {.name = "jdk.JVMInformation"},
};

const char *const jfr_frame_types[FRAME_TYPE_COUNT] = {
    "Interpreted", "JIT compiled", "Inlined", "Native", "C++", "Kernel", "C1 compiled",
};

/* The converter takes only STATE_DEFAULT for CPU time. */
const struct jfr_state jfr_states[JFR_STATE_COUNT] = {
    {"STATE_DEFAULT", STATE_RUNNABLE, false},
    {"STATE_RUNNABLE", STATE_RUNNABLE, false},
    {"STATE_SLEEPING", STATE_UNKNOWN, true},
    {"STATE_IN_SYSTEM_CALL", STATE_RUNNABLE, true},
    {"STATE_BLOCKED", STATE_BLOCKED, true},
    {"STATE_WAITING", STATE_WAITING, true},
    {"STATE_TIMED_WAITING", STATE_TIMED_WAITING, true},
};

#define AT(member) offsetof(struct location, member)

const struct frame_member jfr_frame_strings[] = {
    {FIELD_className, AT(class_name)}, {FIELD_name, AT(method_name)},
    {FIELD_descriptor, AT(signature)}, {FIELD_compiler, AT(compiler)}, {FIELD_file, AT(file)},
    {FIELD_module, AT(module)}, {FIELD_moduleVersion, AT(module_version)},
    {FIELD_symbol, AT(symbol)}, {FIELD_shortSymbol, AT(short_symbol)},
    {FIELD_library, AT(library)}, {FIELD_buildId, AT(build_id)},
};

const size_t jfr_frame_flags[] = {
    AT(inlined), AT(approximate), AT(native_method), AT(hidden), AT(in_vm),
};
