#include "watch/episodes.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/notice.h"
#include "report/phrases.h"

enum {
    OPEN_LIMIT = 256, /* of one kind; further ones show in the incidents of these */
    /* Of each kind, so many incidents may come at once, and then one in so many minutes. */
    BURST = 5,
    MINUTES_EACH = 5,
};

#define PRICE_NS (MINUTES_EACH * (60 * NS_PER_SECOND))
#define RETRY_NS (5 * NS_PER_SECOND)

struct episode *episodes_find(const struct episodes *episodes, enum incident_kind kind,
                              uint64_t identity)
{
    VEC_EACH(&episodes->open, episode)
        if (episode->kind == kind && episode->identity == identity)
            return episode;
    return NULL;
}

static bool has_room(const struct episodes *episodes, enum incident_kind kind)
{
    size_t count = 0;
    VEC_EACH(&episodes->open, episode)
        count += episode->kind == kind;
    return count < OPEN_LIMIT;
}

struct episode *episodes_see(struct episodes *episodes, enum incident_kind kind, uint64_t identity,
                             const char *summary, uint64_t now_ns)
{
    struct episode *episode = episodes_find(episodes, kind, identity);
    if (!episode && !has_room(episodes, kind))
        return NULL;
    if (!episode) {
        episode = VEC_ADD(&episodes->open);
        *episode = (struct episode){kind, identity, .began_ns = now_ns};
    }
    snprintf(episode->summary, sizeof episode->summary, "%s", summary);
    episode->seen_ns = now_ns;
    return episode;
}

static void log_end(const struct episode *episode)
{
    AUTO_TEXT struct text line = {0};
    if (episode->incident)
        text_printf(&line, "the trouble of %s has ended", episode->incident);
    else
        text_printf(&line, "a trouble has ended without an incident (%s)", episode->summary);
    if (episode->seen_ns > episode->began_ns) {
        text_add(&line, "; it was seen for ");
        text_add_span(&line, episode->seen_ns - episode->began_ns);
    }
    notice("%s", text_string(&line));
}

void episodes_end(struct episodes *episodes, enum incident_kind kind, uint64_t before_ns)
{
    size_t kept = 0;
    VEC_EACH(&episodes->open, episode) {
        if (episode->kind != kind || episode->seen_ns >= before_ns) {
            episodes->open.items[kept++] = *episode;
            continue;
        }
        if (episode->incident || episode->retry_ns)
            log_end(episode);
        else
            episodes->kinds[kind].passed_over++;
        free(episode->incident);
    }
    episodes->open.count = kept;
}

static bool pay(struct episodes *episodes, enum incident_kind kind, uint64_t now_ns)
{
    struct allowance *allowance = &episodes->kinds[kind];
    bool can_pay = allowance->paid_ns <= now_ns + (BURST - 1) * PRICE_NS;
    if (!can_pay && !allowance->is_spent)
        notice("%s incidents come too often; the next waits for up to %d minutes",
               incident_kind_name(kind), MINUTES_EACH);
    allowance->is_spent = !can_pay;
    if (!can_pay)
        return false;
    if (allowance->passed_over)
        notice("%zu more %s troubles came and went without an incident", allowance->passed_over,
               incident_kind_name(kind));
    allowance->passed_over = 0;
    allowance->paid_ns = MAX(allowance->paid_ns, now_ns) + PRICE_NS;
    return true;
}

struct episode *episodes_take_due(struct episodes *episodes, uint64_t now_ns)
{
    VEC_EACH(&episodes->open, episode)
        if (!episode->incident && now_ns >= episode->retry_ns &&
            pay(episodes, episode->kind, now_ns)) {
            episode->retry_ns = now_ns + RETRY_NS;
            return episode;
        }
    return NULL;
}

void episodes_free(struct episodes *episodes)
{
    VEC_EACH(&episodes->open, episode)
        free(episode->incident);
    VEC_FREE(&episodes->open);
}
