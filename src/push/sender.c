#include "push/sender.h"

#include <ctype.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/notice.h"
#include "base/os/job.h"
#include "base/random.h"
#include "base/unicode.h"
#include "push/http.h"

#define FIRST_BACKOFF_NS (500 * NS_PER_MS)
#define LONGEST_BACKOFF_NS (30 * NS_PER_SECOND)
#define LONGEST_RETRY_AFTER_S 300
#define OLDEST_ACCEPTED_NS (3600 * NS_PER_SECOND)
#define LAST_PATIENCE_NS (5 * NS_PER_SECOND)
#define HURRIED_PATIENCE_NS (500 * NS_PER_MS)
#define ABORT_PATIENCE_NS (250 * NS_PER_MS)

enum {
    QUEUE_REQUESTS = 256,
    QUEUE_BYTES = 8 << 20,
    BYTES_PER_SECOND = 2 << 20, /* half of what the server allows a tenant */
    /* So that one profile on which the server always fails does not hold the others up. */
    MOST_ANSWERS = 10,
    MOST_LAST_ROUNDS = 4,
    LONGEST_QUOTE = 300,
};

struct request {
    char *url;
    struct profile_part part;
    unsigned answers;
};

struct sender {
    const struct destination *destination;
    pthread_t thread;
    int wake, abort,
        ended; /* eventfds; the first two are for the thread, and the last is from it */

    /* The thread's own */
    uint64_t backoff_ns, random;
    int trouble; /* the status, or libcurl's error negated, that was reported last */

    pthread_mutex_t lock; /* of all below, and never held while waiting */
    struct request queue[QUEUE_REQUESTS];
    size_t first, count, bytes;
    uint64_t asked_ns; /* when the request under way began, or 0 */
    bool finishing, in_a_hurry;
    bool abandoned; /* by its owner, so that the destination may be gone */
    struct push_counts counts;
    VEC(char *) news;
};

static size_t bytes_of(const struct request *request)
{
    return strlen(request->url) + request->part.body.length;
}

/* These two need the lock. */
static struct request take_first(struct sender *sender)
{
    struct request request = sender->queue[sender->first];
    sender->first = (sender->first + 1) % QUEUE_REQUESTS;
    sender->count--;
    sender->bytes -= bytes_of(&request);
    return request;
}

static void settle(struct sender *sender, struct request request, enum fate fate)
{
    sender->counts.of[fate]++;
    free(request.url);
    text_free(&request.part.body);
}

static bool is_accepted(const struct http_answer *answer)
{
    return answer->outcome == HTTP_ANSWERED && answer->code < 300;
}

static bool may_pass(const struct http_answer *answer)
{
    return answer->outcome == HTTP_ANSWERED
               ? answer->code == 408 || answer->code == 429 || answer->code >= 500
               : answer->outcome == HTTP_BROKEN;
}

static const char *advice_on(int status)
{
    if (status >= 300 && status < 400)
        return " (jpns follows no redirect, so give --push the final URL)";
    if (status == 401 || status == 403)
        return " (look at PYROSCOPE_BASIC_AUTH_USER and PYROSCOPE_BASIC_AUTH_PASSWORD, or "
               "PYROSCOPE_AUTH_TOKEN, and at PYROSCOPE_TENANT_ID)";
    return "";
}

static char *describe(const struct sender *sender, struct http_answer *answer)
{
    const char *url = sender->destination->url;
    if (is_accepted(answer))
        return alloc_printf("%s takes profiles again", url);
    AUTO_TEXT struct text said = {0};
    destination_add_redacted(&said, sender->destination, text_string(&answer->text));
    text_cut(&said, LONGEST_QUOTE);
    while (said.length && isspace((unsigned char)said.data[said.length - 1]))
        said.length--;
    const char *sequel = may_pass(answer) ? "retrying" : "such profiles are dropped";
    if (answer->outcome != HTTP_ANSWERED)
        return alloc_printf("cannot push to %s: %s; %s", url, text_string(&said), sequel);
    return alloc_printf("%s answered %d%s%s%s; %s", url, answer->code, said.length ? ": " : "",
                        text_string(&said), advice_on(answer->code), sequel);
}

/* A failure that lasts for a week is still one line. */
static void note_change(struct sender *sender, struct http_answer *answer)
{
    int trouble = answer->outcome == HTTP_ANSWERED ? answer->code : -answer->code;
    trouble = is_accepted(answer) ? 0 : trouble;
    char *line = trouble == sender->trouble ? NULL : describe(sender, answer);
    sender->trouble = trouble;
    pthread_mutex_lock(&sender->lock);
    if (line)
        VEC_PUSH(&sender->news, line);
    pthread_mutex_unlock(&sender->lock);
}

/* Gives false if the sender is aborted. With a negative time, it lasts until it is woken. */
static bool rest(struct sender *sender, int milliseconds)
{
    struct pollfd sources[] = {{sender->abort, POLLIN, 0}, {sender->wake, POLLIN, 0}};
    eventfd_t ignored;
    if (poll(sources, COUNT_OF(sources), milliseconds) > 0)
        eventfd_read(sender->wake, &ignored);
    return !sources[0].revents;
}

/* The end of the run cuts the backoff short, but not the time that the server is owed. */
static bool pause_for(struct sender *sender, uint64_t owed_ns, uint64_t backoff_ns)
{
    for (uint64_t start = monotonic_ns();;) {
        pthread_mutex_lock(&sender->lock);
        backoff_ns = sender->finishing ? MIN(backoff_ns, FIRST_BACKOFF_NS) : backoff_ns;
        pthread_mutex_unlock(&sender->lock);
        uint64_t end = start + MAX(owed_ns, backoff_ns), now = monotonic_ns();
        if (now >= end)
            return true;
        if (!rest(sender, (int)((end - now) / NS_PER_MS) + 1))
            return false;
    }
}

/* The jitter keeps a fleet from coming back all at once. */
static bool back_off(struct sender *sender, const struct http_answer *answer)
{
    sender->backoff_ns = MIN(MAX(sender->backoff_ns * 2, FIRST_BACKOFF_NS), LONGEST_BACKOFF_NS);
    return pause_for(
        sender, MIN(answer->retry_after_s, LONGEST_RETRY_AFTER_S) * NS_PER_SECOND,
        random_between(&sender->random, sender->backoff_ns * 3 / 4, sender->backoff_ns * 5 / 4));
}

/* Gives whether the sender is in a hurry. An abandoned thread goes no further. */
static bool mark_asked(struct sender *sender, uint64_t asked_ns)
{
    pthread_mutex_lock(&sender->lock);
    sender->asked_ns = asked_ns;
    bool in_a_hurry = sender->in_a_hurry, abandoned = sender->abandoned;
    pthread_mutex_unlock(&sender->lock);
    if (abandoned)
        for (;;)
            pause();
    return in_a_hurry;
}

static enum fate deliver(struct sender *sender, struct request *request)
{
    while (request->answers < MOST_ANSWERS &&
           clock_ns(CLOCK_REALTIME) < request->part.started_unix_ns + OLDEST_ACCEPTED_NS) {
        struct http_answer answer;
        mark_asked(sender, monotonic_ns());
        http_post(request->url, &request->part.body, sender->abort, &answer);
        bool in_a_hurry = mark_asked(sender, 0);
        if (answer.outcome != HTTP_ABORTED)
            note_change(sender, &answer);
        text_free(&answer.text);
        if (answer.outcome == HTTP_ABORTED)
            return FATE_LEFT;
        if (!may_pass(&answer)) {
            sender->backoff_ns = 0;
            return is_accepted(&answer) ? FATE_SENT : FATE_REFUSED;
        }
        request->answers += answer.outcome == HTTP_ANSWERED;
        if (in_a_hurry || !back_off(sender, &answer))
            return FATE_LEFT;
    }
    return FATE_GIVEN_UP;
}

static void *keep_sending(void *context)
{
    struct sender *sender = context;
    uint64_t free_at_ns = 0; /* of the rate limit */
    for (bool goes_on = true; goes_on;) {
        pthread_mutex_lock(&sender->lock);
        struct request request = sender->count ? take_first(sender) : (struct request){0};
        bool finishing = sender->finishing;
        pthread_mutex_unlock(&sender->lock);
        if (!request.url) {
            goes_on = !finishing && rest(sender, -1);
            continue;
        }
        uint64_t now = monotonic_ns();
        enum fate fate = pause_for(sender, free_at_ns - MIN(free_at_ns, now), 0)
                             ? deliver(sender, &request)
                             : FATE_LEFT;
        free_at_ns = monotonic_ns() + request.part.plain_bytes * NS_PER_SECOND / BYTES_PER_SECOND;
        pthread_mutex_lock(&sender->lock);
        settle(sender, request, fate);
        pthread_mutex_unlock(&sender->lock);
        goes_on = fate != FATE_LEFT;
    }
    eventfd_write(sender->ended, 1);
    return NULL;
}

static void sender_free(struct sender *sender)
{
    cleanup_close(&sender->wake);
    cleanup_close(&sender->abort);
    cleanup_close(&sender->ended);
    VEC_FREE(&sender->news);
    free(sender);
}

struct sender *sender_start(const struct destination *destination, struct error *error)
{
    if (!http_open(destination, error))
        return NULL;
    struct sender *sender = NEW(struct sender);
    sender->destination = destination;
    sender->random = clock_ns(CLOCK_REALTIME);
    pthread_mutex_init(&sender->lock, NULL);
    sender->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    sender->abort = eventfd(0, EFD_CLOEXEC);
    sender->ended = eventfd(0, EFD_CLOEXEC);
    if (sender->wake >= 0 && sender->abort >= 0 && sender->ended >= 0 &&
        start_quiet_thread(&sender->thread, keep_sending, sender))
        return sender;
    fail_errno(error, "cannot start the thread for --push");
    sender_free(sender);
    return NULL;
}

void sender_add(struct sender *sender, const char *url, struct profile_part part)
{
    struct request request = {.url = alloc_string(url), .part = part};
    pthread_mutex_lock(&sender->lock);
    while (sender->count == QUEUE_REQUESTS ||
           (sender->count && sender->bytes + bytes_of(&request) > QUEUE_BYTES))
        settle(sender, take_first(sender), FATE_CROWDED_OUT);
    sender->queue[(sender->first + sender->count++) % QUEUE_REQUESTS] = request;
    sender->bytes += bytes_of(&request);
    pthread_mutex_unlock(&sender->lock);
    eventfd_write(sender->wake, 1);
}

struct push_counts sender_report(struct sender *sender)
{
    pthread_mutex_lock(&sender->lock);
    struct push_counts counts = sender->counts;
    __typeof__(sender->news) news = sender->news;
    sender->news = (__typeof__(news)){0};
    pthread_mutex_unlock(&sender->lock);
    VEC_EACH(&news, line) {
        notice("%s", *line);
        free(*line);
    }
    VEC_FREE(&news);
    return counts;
}

/* Gives false if the time ran out. */
static bool await_end(const struct sender *sender, int interrupt, uint64_t end_ns)
{
    uint64_t now = monotonic_ns();
    struct pollfd sources[] = {{sender->ended, POLLIN, 0}, {interrupt, POLLIN, 0}};
    return poll(sources, COUNT_OF(sources), (int)((end_ns - MIN(end_ns, now)) / NS_PER_MS)) != 0;
}

static void await_while_it_advances(struct sender *sender, int interrupt)
{
    uint64_t sent = sender_report(sender).of[FATE_SENT];
    for (int round = 0; round < MOST_LAST_ROUNDS; round++) {
        uint64_t sent_before = sent;
        if (await_end(sender, interrupt, monotonic_ns() + LAST_PATIENCE_NS) ||
            (sent = sender_report(sender).of[FATE_SENT]) == sent_before)
            return;
    }
}

/* Gives false if the thread is stuck, as libcurl is in a name lookup even after its timeout. */
static bool end_thread(struct sender *sender)
{
    eventfd_write(sender->abort, 1);
    await_end(sender, -1, monotonic_ns() + ABORT_PATIENCE_NS);
    pthread_mutex_lock(&sender->lock);
    bool is_stuck = sender->abandoned = sender->asked_ns != 0;
    sender->counts.of[FATE_LEFT] += is_stuck;
    pthread_mutex_unlock(&sender->lock);
    if (!is_stuck)
        pthread_join(sender->thread, NULL);
    return !is_stuck;
}

struct push_counts sender_finish(struct sender *sender, int interrupt, bool in_a_hurry)
{
    pthread_mutex_lock(&sender->lock);
    sender->finishing = true;
    sender->in_a_hurry = in_a_hurry;
    uint64_t asked_ns = sender->asked_ns ?: monotonic_ns();
    pthread_mutex_unlock(&sender->lock);
    eventfd_write(sender->wake, 1);
    /* One Ctrl-C can be two signals: the terminal's, and that of a parent which passes it on. */
    if (in_a_hurry)
        await_end(sender, -1, asked_ns + HURRIED_PATIENCE_NS);
    else
        await_while_it_advances(sender, interrupt);
    bool has_ended = end_thread(sender);

    while (sender->count)
        settle(sender, take_first(sender), FATE_LEFT);
    struct push_counts counts = sender_report(sender);
    if (has_ended)
        sender_free(sender);
    return counts;
}
