#include "sampler/modes/alloc_ledger.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "hotspot/threads/allocated.h"

/* Bytes that were missed are spread over so many samples, lest chance give them all to one. */
enum {
    RECENT_SAMPLES = 64
};

struct account {
    VEC(struct event) samples; /* of the round */
    VEC(struct event) recent;  /* the latest ones, oldest first, with the weights they came with */
    uint64_t counted;          /* how far the thread's count has been turned out */
    bool has_count;
    uint64_t counted_ns, gaps; /* when that was, and the ledger's gaps by then */
    uint64_t unpaid;           /* the bytes before then that no sample had brought yet */
};

static struct account *account_of(struct ledger *ledger, pid_t tid)
{
    struct account *account = map_get(&ledger->accounts, (uint64_t)tid);
    if (!account) {
        const struct sampled_thread *thread = thread_table_find(&ledger->jvm->threads, tid);
        account = NEW(struct account);
        account->has_count = thread && thread->born_while_sampling;
        map_put(&ledger->accounts, (uint64_t)tid, account);
    }
    return account;
}

/* Gives false unless the count tells what the samples since the last call have missed. */
static bool take_growth(struct ledger *ledger, const struct sampled_thread *thread,
                        struct account *account, uint64_t *growth)
{
    struct vm *vm = ledger->jvm->walker.inspection->vm;
    bool had_count = account->has_count, missed = account->gaps != ledger->gaps;
    uint64_t count;
    *growth = 0;
    account->gaps = ledger->gaps;
    account->has_count =
        thread && !thread->exited && thread_allocated_bytes(vm, &thread->thread, &count);
    if (!account->has_count)
        return false;
    *growth = had_count ? count - MIN(count, account->counted) : 0;
    account->counted = MAX(count, account->counted);
    account->counted_ns = monotonic_ns() + ledger->jvm->unix_offset_ns;
    /* A carrier's count has the bytes of virtual threads that were not selected. */
    return had_count && (!ledger->holds_bytes || (missed && thread->matches));
}

void ledger_open(struct ledger *ledger)
{
    uint64_t before;
    sample_walker_advance(&ledger->jvm->walker);
    VEC_EACH(&ledger->jvm->threads.threads, thread)
        if ((*thread)->selected)
            take_growth(ledger, *thread, account_of(ledger, (*thread)->thread.tid), &before);
}

void ledger_add(struct ledger *ledger, const struct event *sample)
{
    VEC_PUSH(&account_of(ledger, sample->thread->tid)->samples, *sample);
}

/* Copies of earlier samples take a share of the bytes, but do not count as samples. */
static void borrow_recent_samples(struct account *account, uint64_t time_ns)
{
    for (size_t i = account->recent.count; i > 0 && account->samples.count < RECENT_SAMPLES; i--) {
        struct event copy = account->recent.items[i - 1];
        copy.count = 0;
        copy.time_ns = time_ns;
        VEC_PUSH(&account->samples, copy);
    }
}

static void remember_samples(struct account *account)
{
    VEC_EACH(&account->samples, sample)
        if (sample->count)
            VEC_PUSH(&account->recent, *sample);
    if (account->recent.items && account->recent.count > RECENT_SAMPLES) {
        memmove(account->recent.items,
                account->recent.items + account->recent.count - RECENT_SAMPLES,
                RECENT_SAMPLES * sizeof(struct event));
        account->recent.count = RECENT_SAMPLES;
    }
}

static uint64_t sum_of_samples(const struct account *account)
{
    uint64_t sum = 0;
    VEC_EACH(&account->samples, sample)
        sum += sample->weight;
    return sum;
}

/* The bytes of the samples that were still on their way when the count was last read. */
static uint64_t sum_of_latecomers(const struct account *account)
{
    uint64_t sum = 0;
    VEC_EACH(&account->samples, sample)
        sum += sample->time_ns < account->counted_ns ? sample->weight : 0;
    return sum;
}

static void spread(struct ledger *ledger, struct account *account, uint64_t bytes)
{
    uint64_t sum = sum_of_samples(account);
    remember_samples(account);
    VEC_EACH(&account->samples, sample) {
        uint64_t share = sum ? (uint64_t)((__uint128_t)bytes * sample->weight / sum) : 0;
        sum -= sample->weight;
        bytes -= share;
        sample->weight = share;
        if (share)
            ledger->sink.add(ledger->sink.context, sample);
    }
    account->samples.count = 0;
}

static void pay_samples(struct ledger *ledger, const struct sampled_thread *thread,
                        struct account *account, double coverage)
{
    uint64_t sum = sum_of_samples(account), late = sum_of_latecomers(account), growth, bytes = 0;
    if (!sum || !account->samples.items)
        return;
    if (take_growth(ledger, thread, account, &growth)) {
        bytes = growth + account->unpaid;
        account->unpaid = 0;
    } else if (ledger->holds_bytes) {
        uint64_t fresh = (uint64_t)((double)(sum - late) / coverage);
        bytes = fresh + MIN(late, account->unpaid);
        account->unpaid = growth - MIN(growth, fresh);
    }
    if (ledger->holds_bytes && bytes / 2 > sum)
        borrow_recent_samples(account, account->samples.items[account->samples.count - 1].time_ns);
    spread(ledger, account, bytes);
}

static void close_account(struct account *account)
{
    VEC_FREE(&account->samples);
    VEC_FREE(&account->recent);
    free(account);
}

void ledger_end_round(struct ledger *ledger, double coverage)
{
    VEC(uint64_t) gone = {0};
    ledger->gaps += coverage < 1;
    sample_walker_advance(&ledger->jvm->walker);
    MAP_EACH(&ledger->accounts, entry) {
        const struct sampled_thread *thread =
            thread_table_find(&ledger->jvm->threads, (pid_t)entry->key);
        pay_samples(ledger, thread, entry->value, coverage);
        if (!thread)
            VEC_PUSH(&gone, entry->key);
    }
    VEC_EACH(&gone, tid) {
        close_account(map_get(&ledger->accounts, *tid));
        map_remove(&ledger->accounts, *tid);
    }
    VEC_FREE(&gone);
}

void ledger_settle(struct ledger *ledger, struct sampled_thread *thread, enum settling settling)
{
    struct sampled_jvm *jvm = ledger->jvm;
    if (settling == SETTLE_RESTS || thread->exited || !thread->selected)
        return;
    struct account *account = account_of(ledger, thread->thread.tid);
    if (settling == SETTLE_FORGET) {
        account->recent.count = 0;
        return;
    }
    pay_samples(ledger, thread, account, 1);
    uint64_t bytes, now_ns = monotonic_ns() + jvm->unix_offset_ns;
    if (!thread->matches || (ledger->holds_bytes && account->gaps == ledger->gaps) ||
        !take_growth(ledger, thread, account, &bytes))
        return;
    bytes += account->unpaid;
    account->unpaid = 0;
    if (!bytes)
        return;
    borrow_recent_samples(account, now_ns);
    if (!sum_of_samples(account)) {
        struct event rest = sample_walker_intern(&jvm->walker, &thread->thread, (struct stack){0});
        rest.stack = stack_table_stack(jvm->options.table, NULL, "the thread gave no sample");
        rest.weight = bytes;
        rest.count = 0;
        rest.time_ns = now_ns;
        VEC_PUSH(&account->samples, rest);
    }
    spread(ledger, account, bytes);
}

void ledger_free(struct ledger *ledger)
{
    MAP_EACH(&ledger->accounts, entry)
        close_account(entry->value);
    map_free(&ledger->accounts);
}
