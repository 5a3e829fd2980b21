#include "model/activity.h"

#include <string.h>

#include "base/clock.h"

enum {
    IDLE_CALL_DEPTH = 16,
    RUNNING_PERCENT = 10,
};

static bool has_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool has_any_prefix(const char *name, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (name[0] == prefixes[i][0] && has_prefix(name, prefixes[i]))
            return true;
    return false;
}

enum code_origin origin_of(const struct location *location)
{
    static const char *const jdk[] = {"java.",  "jdk.",           "sun.",
                                      "javax.", "com.sun.proxy.", "com.sun.jmx."};
    static const char *const libraries[] = {
        "akka.",           "ch.qos.",         "clojure.",      "com.amazonaws.",
        "com.fasterxml.",  "com.google.",     "com.mchange.",  "com.microsoft.sqlserver.",
        "com.mongodb.",    "com.mysql.",      "com.rabbitmq.", "com.sun.",
        "com.zaxxer.",     "groovy.",         "io.grpc.",      "io.lettuce.",
        "io.micrometer.",  "io.netty.",       "io.quarkus.",   "io.reactivex.",
        "io.undertow.",    "io.vertx.",       "jakarta.",      "kotlin.",
        "kotlinx.",        "okhttp3.",        "okio.",         "oracle.",
        "org.apache.",     "org.codehaus.",   "org.eclipse.",  "org.glassfish.",
        "org.h2.",         "org.hibernate.",  "org.jboss.",    "org.junit.",
        "org.mariadb.",    "org.postgresql.", "org.slf4j.",    "org.springframework.",
        "org.sqlite.",     "reactor.",        "redis.",        "scala.",
        "software.amazon."};
    const char *name = location->class_name;
    if (!is_java(location))
        return ORIGIN_NATIVE;
    if (location->hidden || has_any_prefix(name, jdk, COUNT_OF(jdk)))
        return ORIGIN_JDK;
    /* Tomcat compiles the application's pages into its own package. */
    return has_any_prefix(name, libraries, COUNT_OF(libraries)) &&
                   !has_prefix(name, "org.apache.jsp.")
               ? ORIGIN_LIBRARY
               : ORIGIN_APPLICATION;
}

uint16_t topics_of(const struct location *location)
{
    const char *name = location->class_name;
    if (!is_java(location))
        return 0;
    if (strstr(name, "ThreadPoolExecutor") || strstr(name, ".concurrent.ForkJoin") ||
        strstr(name, ".concurrent.CompletableFuture"))
        return TOPIC_TASKS;
    return strcmp(name, "java.lang.Shutdown") == 0 ? TOPIC_SHUTDOWN : 0;
}

/* Such a frame says only how the thread waits, and not for what. */
static bool only_waits(const struct location *location)
{
    static const char *const classes[] = {"java.lang.Object", "java.util.concurrent.locks.",
                                          "jdk.internal.misc.Unsafe", "jdk.internal.vm.",
                                          "sun.misc.Unsafe"};
    if (is_java(location))
        return location->hidden ||
               has_any_prefix(location->class_name, classes, COUNT_OF(classes)) ||
               is_call(location, "java.lang.VirtualThread", "");
    const char *name = location->short_symbol;
    return !name || location->inlined || strstr(name, "futex") || strcasestr(name, "wait") ||
           strcasestr(name, "park") || strcasestr(name, "sleep") || strstr(name, "syscall");
}

struct place place_from(const struct dump_thread *thread, size_t frame)
{
    struct place place = {0};
    const struct location *callee = NULL;
    int best = -1;
    for (; frame < thread->frame_count && best < ORIGIN_APPLICATION; frame++) {
        const struct site *site = thread->sites[frame];
        for (const struct location *location = site->locations;
             location < site->locations + site->count; location++) {
            int origin = (int)origin_of(location);
            if (origin > best && (origin > ORIGIN_JDK || !only_waits(location))) {
                place = (struct place){location, callee};
                best = origin;
            }
            callee = is_java(location) && !location->hidden ? location : callee;
        }
    }
    return place;
}

bool is_call(const struct location *location, const char *class_name, const char *prefix)
{
    return has_prefix(location->method_name, prefix) &&
           (!class_name || strcmp(location->class_name, class_name) == 0);
}

const struct location *find_call(const struct dump_thread *thread, const char *class_name,
                                 const char *prefix)
{
    for (struct java_cursor cursor = {0}; next_java_location(thread, &cursor);)
        if (is_call(cursor.location, class_name, prefix))
            return cursor.location;
    return NULL;
}

bool is_idle_worker(const struct dump_thread *thread)
{
    /* Servers have their own copies of the JDK's executor, under the same names. */
    static const struct {
        const char *class_suffix, *method;
    } loops[] = {
        {"ThreadPoolExecutor", "getTask"},
        {".ForkJoinPool", "awaitWork"},
        {".DelayScheduler", "loop"},
        {".TimerThread", "mainLoop"},
        {".QueuedThreadPool$Runner", "idleJobPoll"},
        {"$ReservedThread", "reservedWait"},
        {".SingleThreadEventExecutor", "takeTask"},
        {".EnhancedQueueExecutor$ThreadBody", "run"},
        {".ForkJoinPool", "runWorker"},
    };
    struct java_cursor cursor = {0};
    bool in_task = false;
    for (int depth = 0; depth < IDLE_CALL_DEPTH && next_java_location(thread, &cursor); depth++) {
        const struct location *location = cursor.location;
        size_t length = strlen(location->class_name);
        for (size_t i = 0; i < COUNT_OF(loops); i++) {
            size_t suffix = strlen(loops[i].class_suffix);
            if (strcmp(location->method_name, loops[i].method) == 0 && length >= suffix &&
                strcmp(location->class_name + length - suffix, loops[i].class_suffix) == 0)
                return !in_task;
        }
        in_task |= origin_of(location) == ORIGIN_APPLICATION || is_call(location, NULL, "run") ||
                   is_call(location, NULL, "doExec");
    }
    return false;
}

static bool is_running(const struct dump *dump, const struct dump_thread *thread)
{
    enum vm_state state = thread->thread.vm_state;
    if (thread->locks.wait || thread->thread.status & STATUS_WAITING)
        return false;
    if ((thread->was_running && state == THREAD_IN_NATIVE) || state == THREAD_IN_JAVA ||
        state == THREAD_IN_VM || (!thread->thread.tid && thread->thread.state == STATE_RUNNABLE))
        return true;
    return thread->history.cpu_ns * 100 > dump->watched_ns * RUNNING_PERCENT;
}

/* The JDK's own threads run only its code. An executor's may do the program's work there. */
static bool serves_the_program(const struct dump_thread *thread)
{
    const struct location *own = place_of(thread).own;
    if (!own)
        return false;
    if (is_java(own))
        return origin_of(own) > ORIGIN_JDK || thread->thread.is_virtual ||
               (thread->thread.object && !thread->thread.daemon);
    return thread->locks.wait && thread->locks.wait->owner != NO_THREAD;
}

enum activity activity_of(const struct dump *dump, const struct dump_thread *thread)
{
    if (is_carrier(thread))
        return ACTIVITY_HOUSEKEEPING;
    if (is_running(dump, thread))
        return ACTIVITY_RUNNING;
    if (is_idle_worker(thread))
        return ACTIVITY_IDLE;
    if (!serves_the_program(thread))
        return ACTIVITY_HOUSEKEEPING;
    return thread->locks.wait && thread->locks.wait->listening ? ACTIVITY_LISTENING
                                                               : ACTIVITY_WAITING;
}

uint64_t waited_ns(const struct dump *dump, const struct dump_thread *thread)
{
    uint64_t watched = thread->history.unmoved ? dump->watched_ns : 0;
    return thread->idle_ms * NS_PER_MS > watched ? thread->idle_ms * NS_PER_MS : watched;
}
