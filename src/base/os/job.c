#include "base/os/job.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cleanup.h"

enum {
    WORKER_LIMIT = 3,
    THREAD_STACK_BYTES = 1 << 20,
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t progress;
    struct job *queue; /* those with pieces to take */
    atomic_long workers;
    long allowed;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .progress = PTHREAD_COND_INITIALIZER};

static bool create_thread(pthread_t *thread, void *(*run)(void *), void *argument,
                          const cpu_set_t *cpus)
{
    sigset_t blocked;
    sigset_t earlier;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS); /* see mapped_file.h */
    pthread_sigmask(SIG_SETMASK, &blocked, &earlier);
    /* The default follows `ulimit -s`, which may be too little, or more than `ulimit -v` allows. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    if (cpus)
        pthread_attr_setaffinity_np(&attributes, sizeof *cpus, cpus);
    int failure = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    errno = failure;
    return !failure;
}

/* Negative if more threads want a CPU than there are. */
static long idle_cpus(cpu_set_t *allowed)
{
    char load[128] = "";
    AUTO_CLOSE int file = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    if (sched_getaffinity(0, sizeof *allowed, allowed) < 0 ||
        read(file, load, sizeof load - 1) <= 0)
        return 0;
    /* The fourth field is "RUNNABLE/ALL", and counts this thread. */
    const char *slash = strchr(load, '/');
    const char *field = slash ? memrchr(load, ' ', (size_t)(slash - load)) : NULL;
    return field ? CPU_COUNT(allowed) - strtol(field, NULL, 10) : 0;
}

static void dequeue(const struct job *job)
{
    for (struct job **link = &pool.queue; *link; link = &(*link)->next)
        if (*link == job) {
            *link = job->next;
            return;
        }
}

/* Like the next function, it is called with the lock, and lets go of it meanwhile. */
static void run_piece(struct job *job)
{
    size_t piece = job->taken++;
    if (job->taken == job->pieces)
        dequeue(job);
    pthread_mutex_unlock(&pool.lock);
    job->run(job->context, piece);
    pthread_mutex_lock(&pool.lock);
    if (++job->done == job->pieces)
        pthread_cond_broadcast(&pool.progress);
}

static void await_pieces(struct job *job, bool may_help_others)
{
    while (job->done < job->pieces) {
        if (job->taken < job->pieces)
            run_piece(job);
        else if (may_help_others && pool.queue)
            run_piece(pool.queue);
        else
            pthread_cond_wait(&pool.progress, &pool.lock);
    }
}

/* A worker lasts only while there is work, so that an idle jpns has no thread to spare. */
static void *work(void *unused)
{
    pthread_detach(pthread_self());
    pthread_mutex_lock(&pool.lock);
    while (pool.queue && pool.workers <= pool.allowed)
        run_piece(pool.queue);
    pool.workers--;
    pthread_cond_broadcast(&pool.progress);
    pthread_mutex_unlock(&pool.lock);
    return unused;
}

void job_offer(struct job *job)
{
    if (job->offered || job->taken == job->pieces)
        return;
    job->offered = true;
    /* A worker on a busy CPU would hold the JVM's threads up for longer than any stop does. */
    cpu_set_t cpus = {0};
    long idle = idle_cpus(&cpus);
    /* The kernel counts a thread that has just gone to sleep until it next picks one to run.
     */
    if (pool.workers + idle == 0 && sched_yield() == 0)
        idle = idle_cpus(&cpus);
    /* In a virtual machine, the scheduler would rather share this CPU than wake another. */
    CPU_CLR((size_t)sched_getcpu(), &cpus);
    pthread_mutex_lock(&pool.lock);
    size_t waiting = job->pieces - job->taken;
    struct job **link = &pool.queue;
    for (; *link; link = &(*link)->next)
        waiting += (*link)->pieces - (*link)->taken;
    *link = job;
    pool.allowed = pool.workers + idle < WORKER_LIMIT ? pool.workers + idle : WORKER_LIMIT;
    pthread_t worker;
    for (; waiting > 0 && pool.workers < pool.allowed && create_thread(&worker, work, NULL, &cpus);
         waiting--)
        pool.workers++;
    pthread_mutex_unlock(&pool.lock);
}

void job_finish(struct job *job)
{
    pthread_mutex_lock(&pool.lock);
    await_pieces(job, true);
    pthread_mutex_unlock(&pool.lock);
}

void job_cancel(struct job *job)
{
    pthread_mutex_lock(&pool.lock);
    dequeue(job);
    job->pieces = job->taken;
    await_pieces(job, false);
    pthread_mutex_unlock(&pool.lock);
}

bool start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    enum {
        EXIT_US = 2000
    };
    if (create_thread(thread, run, argument, NULL))
        return true;
    /* Workers are optional, and may have used up the limit on threads or memory. */
    pthread_mutex_lock(&pool.lock);
    pool.allowed = 0;
    while (pool.workers)
        pthread_cond_wait(&pool.progress, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
    usleep(EXIT_US);
    return create_thread(thread, run, argument, NULL);
}
