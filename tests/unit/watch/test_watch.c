#include "../unit.h"

#include "watch/episodes.h"
#include "watch/log.h"
#include "watch/ring.h"

#define SECONDS(count) ((uint64_t)(count)*NS_PER_SECOND)

static void add_seconds(struct ring *ring, struct stack_table *table, unsigned from, unsigned to,
                        unsigned events_each)
{
    const struct jvm_info *jvm = stack_table_jvm(table, &(struct jvm_info){.mode = MODE_WALL});
    uint64_t seed = from;
    for (unsigned second = from; second < to; second++) {
        for (unsigned i = 0; i < events_each; i++)
            ring_add(ring, &(struct event){EVENT_INTERVAL, SECONDS(1000 + second), SECONDS(1),
                                           .jvm = jvm, .cpu_ns = unit_random(&seed)});
        if ((second + 1) % 10 == 0)
            ring_cut(ring, SECONDS(second + 1));
    }
}

static size_t bytes_in(const struct ring *ring)
{
    size_t bytes = 0;
    VEC_EACH(&ring->chunks, chunk)
        bytes += chunk->size;
    return bytes;
}

static void the_ring_keeps_a_minute_within_its_size(void **state)
{
    (void)state;
    struct stack_table table = {0};
    struct ring ring = {0};
    ring_use_table(&ring, &table);
    add_seconds(&ring, &table, 0, 603, 1);
    ring_cut(&ring, SECONDS(603));
    assert_int_equal(ring.chunks.count, 7);
    assert_int_equal(ring.chunks.items[0].cut_ns, SECONDS(550)); /* which began at 540 */

    add_seconds(&ring, &table, 603, 650, 20000);
    assert_in_range(bytes_in(&ring), 4 << 20, 8 << 20);
    assert_int_equal(ring.chunks.items[ring.chunks.count - 1].cut_ns, SECONDS(650));
    ring_free(&ring);
    stack_table_clear(&table);
}

static void count_notice(void *count, const char *message)
{
    (void)message;
    ++*(size_t *)count;
}

static void a_trouble_that_recurs_floods_neither_folder_nor_log(void **state)
{
    (void)state;
    struct episodes episodes = {0};
    size_t incidents = 0, notices = 0;
    struct notice_handler former =
        notice_set_handler((struct notice_handler){count_notice, &notices});
    for (uint64_t now = SECONDS(10); now <= SECONDS(3600); now += SECONDS(10)) {
        episodes_see(&episodes, INCIDENT_PAUSE, 0, "", now);
        struct episode *due = episodes_take_due(&episodes, now);
        if (due)
            due->incident = alloc_string("written");
        incidents += due != NULL;
        episodes_end(&episodes, INCIDENT_PAUSE, now + 1);
    }
    assert_int_equal(incidents, 5 + 11);
    assert_in_range(notices, incidents, 3 * incidents);

    episodes_see(&episodes, INCIDENT_DEADLOCK, 1, "", SECONDS(3600));
    assert_non_null(episodes_take_due(&episodes, SECONDS(3600)));
    notice_set_handler(former);
    episodes_free(&episodes);
}

static void an_incident_that_was_not_written_is_tried_again_ever_more_rarely(void **state)
{
    (void)state;
    struct episodes episodes = {0};
    struct notice_handler former = log_silence();
    size_t attempts = 0;
    for (uint64_t now = SECONDS(1); now <= SECONDS(3600); now += SECONDS(1)) {
        episodes_see(&episodes, INCIDENT_DEADLOCK, 1, "", now);
        attempts += episodes_take_due(&episodes, now) != NULL;
        if (now == SECONDS(5) || now == SECONDS(6))
            assert_int_equal(attempts, now == SECONDS(5) ? 1 : 2);
    }
    assert_int_equal(attempts, 5 + 11);
    for (uint64_t identity = 0; identity < 10000; identity++)
        episodes_see(&episodes, INCIDENT_DEADLOCK, identity, "", SECONDS(3600));
    assert_int_equal(episodes.open.count, 256);
    notice_set_handler(former);
    episodes_free(&episodes);
}

UNIT_GROUP(watch, cmocka_unit_test(the_ring_keeps_a_minute_within_its_size),
           cmocka_unit_test(a_trouble_that_recurs_floods_neither_folder_nor_log),
           cmocka_unit_test(an_incident_that_was_not_written_is_tried_again_ever_more_rarely))
