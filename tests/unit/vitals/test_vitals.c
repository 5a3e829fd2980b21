#include "../unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "dump/findings/finder.h"
#include "report/findings/findings.h"
#include "report/vitals.h"
#include "vitals/cgroup.h"
#include "vmstructs/perf_data.h"

#define MB (UINT64_C(1) << 20)

/* A file, or with no contents a folder. */
struct entry {
    const char *path, *contents;
};

static struct cgroup_vitals read_made(const struct entry *entries, size_t count, const char *mounts,
                                      const char *groups)
{
    char folder[] = "/tmp/jpns-cgroup-XXXXXX";
    assert_non_null(mkdtemp(folder));
    AUTO_CLOSE int root = open(folder, O_RDONLY | O_DIRECTORY);
    for (const struct entry *entry = entries; entry < entries + count; entry++) {
        AUTO_CLOSE int file =
            entry->contents ? openat(root, entry->path, O_WRONLY | O_CREAT, 0600) : -1;
        assert_true(entry->contents ? dprintf(file, "%s", entry->contents) > 0
                                    : mkdirat(root, entry->path, 0700) == 0);
    }
    struct cgroup_vitals vitals = {0};
    read_cgroups_in(root, mounts, groups, &vitals);
    while (count-- > 0)
        unlinkat(root, entries[count].path, entries[count].contents ? 0 : AT_REMOVEDIR);
    rmdir(folder);
    return vitals;
}

static void version_2_takes_the_tightest_ancestor(void **state)
{
    (void)state;
    static const struct entry files[] = {
        {"c g", NULL},
        {"c g/pod", NULL},
        {"c g/pod/app", NULL},
        {"c g/pod/memory.max", "1000\n"},
        {"c g/pod/memory.current", "990\n"},
        {"c g/pod/memory.stat", "anon 5\ninactive_file 30\nactive_file 10\n"},
        {"c g/pod/cpu.max", "400000 100000\n"},
        {"c g/pod/app/memory.max", "max\n"},
        {"c g/pod/app/cpu.max", "50000 100000\n"},
        {"c g/pod/app/cpu.stat", "usage_usec 1\nnr_periods 9\nnr_throttled 7\nthrottled_usec 3\n"},
    };
    const char *mounts = "1 0 0:1 / / rw - ext4 /dev/a rw\n"
                         "2 1 0:2 / /c\\040g rw shared:1 - cgroup2 cgroup2 rw\n";
    struct cgroup_vitals vitals = read_made(files, COUNT_OF(files), mounts, "0::/pod/app\n");
    assert_int_equal(vitals.memory.limit.value, 1000);
    assert_int_equal(vitals.memory.used.value, 950);
    assert_int_equal(vitals.quota_millicpus.value, 500);
    assert_int_equal(vitals.periods.value, 9);
    assert_int_equal(vitals.throttled_periods.value, 7);
    assert_int_equal(vitals.throttled_ns.value, 3000);
    /* A cgroup outside the reader's namespace is not below its mount. */
    assert_false(read_made(files, COUNT_OF(files), mounts, "0::/../pod\n").memory.limit.known);
}

static void version_1_is_found_below_a_containers_mounts(void **state)
{
    (void)state;
    static const struct entry files[] = {
        {"m", NULL},
        {"c", NULL},
        {"m/memory.limit_in_bytes", "4096\n"},
        {"m/memory.usage_in_bytes", "4000\n"},
        {"m/memory.stat", "active_file 1\ntotal_inactive_file 600\ntotal_active_file 400\n"},
        {"c/cpu.cfs_quota_us", "150000\n"},
        {"c/cpu.cfs_period_us", "100000\n"},
        {"c/cpu.stat", "nr_periods 4\nnr_throttled 2\nthrottled_time 8\n"},
    };
    const char *mounts = "1 0 0:1 /docker/a /m rw - cgroup cgroup rw,cpuset\n"
                         "2 0 0:2 /docker/a /m rw - cgroup cgroup rw,memory\n"
                         "3 0 0:3 /docker/a /c rw - cgroup cgroup rw,cpuacct,cpu\n";
    struct cgroup_vitals vitals =
        read_made(files, COUNT_OF(files), mounts,
                  "4:cpuset:/\n3:cpuacct,cpu:/docker/a\n2:memory:/docker/a\n0::/\n");
    assert_int_equal(vitals.memory.used.value, 3000);
    assert_int_equal(vitals.quota_millicpus.value, 1500);
    assert_int_equal(vitals.throttled_ns.value, 8);
    assert_false(
        read_made(files, COUNT_OF(files), mounts, "2:memory:/docker/ab\n").memory.limit.known);
}

static void damaged_counters_give_nothing_false(void **state)
{
    (void)state;
    static const uint8_t whole[80] = {
        0xca,       0xfe, 0xc0, 0xc0, [8] = 80, [24] = 32, [32] = 48, [36] = 20, [48] = 40,
        [52] = 's', 'u',  'n',  '.',  'r',      't',       '.',       's',       'a',
        'f',        'e',  'p',  'o',  'i',      'n',       't',       's',       [72] = 7};
    struct perf_data data;
    perf_data_parse(whole, perf_data_size(whole), &data);
    assert_int_equal(data.safepoints, 7);
    for (size_t size = 1; size < sizeof whole; size++) {
        AUTO_FREE uint8_t *cut = memcpy(alloc_bytes(size), whole, size);
        perf_data_parse(cut, size, &data);
        assert_int_equal(data.safepoints, -1);
    }
}

static void the_header_and_a_full_cgroup(void **state)
{
    (void)state;
    struct dump dump = {
        .target = {true, 4242, "21.0.10"},
        .taken_unix_ns = 1773480600 * NS_PER_SECOND,
        .vitals = {.program = "Sh\033op",
                   .uptime_ns = {true, 11525 * NS_PER_SECOND},
                   .heap = {.used = {true, 412 * MB}, .limit = {true, 512 * MB}},
                   .millicpus = {true, 2000},
                   .cgroup.memory = {.used = {true, 1000 * MB}, .limit = {true, 1024 * MB}},
                   .recent = {.span_ns = NS_PER_SECOND,
                              .cpu_ns = {true, 100 * NS_PER_MS},
                              .gc_pause_ns = {true, 30 * NS_PER_MS}}}};
    find_memory(&(struct search){.dump = &dump});
    AUTO_TEXT struct text text = {0};
    text_add_finding(&text, &dump, &dump.findings.items[text_add_lead(&text, &dump, false)], false);
    static const char start[] =
        "Sh\\x1bop, pid 4242, JDK 21.0.10, up 3h12m, at 2026-03-14 09:30:00 UTC\n"
        "0 threads; heap 412 of 512 MB; 3% of the last second in GC; 0.1 of 2 CPUs; "
        "cgroup 1000 of 1024 MB\n\nMemory: the cgroup is full, with 1000 of 1024 MB taken\n";
    text.length = sizeof start - 1;
    assert_string_equal(text_string(&text), start);
    assert_false(dump.findings.items[0].is_problem);
    dump_free(&dump);
}

static void a_stopped_process_may_have_used_a_tick(void **state)
{
    (void)state;
    struct vitals before = {.stopped_by = STOPPED_BY_SIGNAL, .cpu_ns = {true, NS_PER_SECOND}};
    struct vitals now = before;
    now.cpu_ns.value += 10 * NS_PER_MS;
    vitals_compare(&now, &before);
    assert_int_equal(now.recent.stopped_by, STOPPED_BY_SIGNAL);
    now.cpu_ns.value += 20 * NS_PER_MS;
    vitals_compare(&now, &before);
    assert_int_equal(now.recent.stopped_by, NOT_STOPPED);
}

UNIT_GROUP(vitals, cmocka_unit_test(version_2_takes_the_tightest_ancestor),
           cmocka_unit_test(version_1_is_found_below_a_containers_mounts),
           cmocka_unit_test(damaged_counters_give_nothing_false),
           cmocka_unit_test(a_stopped_process_may_have_used_a_tick),
           cmocka_unit_test(the_header_and_a_full_cgroup))
