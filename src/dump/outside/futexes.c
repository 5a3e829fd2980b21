#include "dump/outside/futexes.h"

#include <linux/futex.h>

#include "hotspot/threads/vm_threads.h"
#include "stack/symboliser.h"

enum {
    CONTENDED = 2,
    JOINABLE = 2,
    CONTROL_BLOCK_BYTES = 1024,
    /* A mutex's type, and its bits for robustness, priorities and elision. One that processes share
     * has another bit, and may have its owner anywhere. */
    KNOWN_KINDS = 0x373,
    SHARED_KIND = 0x80,
    ROBUST_KIND = 0x10,
    LIBC_FRAMES = 4,
};

/* How a pthread_mutex_t begins. */
struct mutex {
    uint32_t lock, count;
    int32_t owner;
    uint32_t users, kind;
};

static bool is_in_mutex_call(struct dump_builder *builder, const struct dump_thread *thread)
{
    for (size_t i = 0; i < thread->frame_count && i < LIBC_FRAMES && !builder->frozen; i++) {
        const struct site *site =
            symbolise(builder->inspection, &capture_of(builder, thread)->frames[i]);
        const char *symbol = site->locations[site->count - 1].symbol;
        if (symbol && strstr(symbol, "pthread_mutex_"))
            return true;
    }
    return false;
}

/* Other things wait on futexes with the same values, so the memory has to look like a mutex. */
static bool read_mutex(struct dump_builder *builder, const struct dump_thread *thread,
                       uint64_t address, struct outside_wait *wait)
{
    struct mutex mutex;
    if (!target_read(builder->inspection->target, address, &mutex, sizeof mutex))
        return false;
    /* glibc marks every robust mutex as shared. */
    uint32_t kind = mutex.kind & ROBUST_KIND ? mutex.kind & ~(uint32_t)SHARED_KIND : mutex.kind;
    bool has_owner =
        !(kind & ~(uint32_t)KNOWN_KINDS) && mutex.users && mutex.owner > 0 &&
        (mutex.lock == CONTENDED || (mutex.lock & FUTEX_TID_MASK) == (uint32_t)mutex.owner);
    if (!(has_owner && thread_with_nid(builder, mutex.owner) != NO_THREAD) &&
        !is_in_mutex_call(builder, thread))
        return false;
    wait->kind = WAIT_MUTEX;
    wait->address = address;
    wait->owner_nid = has_owner ? mutex.owner : 0;
    if (has_owner && builder->inspection->vm)
        wait->mutex_name = vm_mutex_name(builder->inspection->vm, address, mutex.owner);
    return true;
}

/* The launcher's first thread does nothing but wait for the one that runs main. */
static bool is_launcher(const struct dump_builder *builder, const struct dump_thread *thread)
{
    if (thread->thread.tid != builder->inspection->target->pid || thread->thread.java_thread)
        return false;
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct frame *frame = &capture_of(builder, thread)->frames[i];
        if (frame->kind == FRAME_NATIVE && frame->module &&
            strcmp(module_file_name(frame->module), "libjli.so") == 0)
            return true;
    }
    return false;
}

/*
 * Newer versions wait on a state in the thread's control block, some way after its id. The id is
 * known by what follows it: the head of an empty list of robust mutexes, which points to itself.
 */
static pid_t id_before_state(struct target *target, uint64_t state)
{
    uint8_t block[CONTROL_BLOCK_BYTES];
    uint64_t start = (state & ~UINT64_C(7)) - sizeof block;
    if (!target_read(target, start, block, sizeof block))
        return 0;
    for (size_t head = sizeof block - 8; head >= 16; head -= 8)
        if (load_u64(block + head) == start + head && load_u64(block + head - 8) == start + head &&
            load_u32(block + head - 16) && !load_u32(block + head - 12))
            return (pid_t)load_u32(block + head - 16);
    return 0;
}

/* The kernel clears a word when a thread ends, which until then holds its id or its state. */
static bool read_join(struct dump_builder *builder, const struct dump_thread *thread,
                      uint64_t address, pid_t value, struct outside_wait *wait)
{
    struct target *target = builder->inspection->target;
    pid_t word;
    if (value <= 0 || is_launcher(builder, thread) ||
        !target_read(target, address, &word, sizeof word) || word != value)
        return false;
    pid_t nid = value <= JOINABLE ? id_before_state(target, address) : value;
    if (thread_with_nid(builder, nid) == NO_THREAD)
        return false;
    wait->kind = WAIT_JOIN;
    wait->address = address;
    wait->owner_nid = nid;
    return true;
}

bool read_futex(struct dump_builder *builder, const struct dump_thread *thread,
                const struct system_call *call, struct call_wait *found)
{
    uint64_t address = call->arguments[0];
    int flags = (int)call->arguments[1];
    int command = flags & FUTEX_CMD_MASK;
    uint32_t value = (uint32_t)call->arguments[2];
    bool waits = command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
    found->timed = call->arguments[3] != 0;
    bool may_be_mutex =
        command == FUTEX_LOCK_PI || (waits && (value == CONTENDED || value & FUTEX_WAITERS));
    if (may_be_mutex && read_mutex(builder, thread, address, &found->wait))
        return true;
    return waits && !(flags & FUTEX_PRIVATE_FLAG) &&
           read_join(builder, thread, address, (pid_t)value, &found->wait);
}
