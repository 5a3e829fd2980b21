/* jpns top: a live view on a terminal, and plain snapshots anywhere else. */
#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/notice.h"
#include "cli/commands/commands.h"
#include "cli/io/full_screen.h"
#include "cli/io/output.h"
#include "cli/io/signal_queue.h"
#include "cli/jvm/open.h"
#include "cli/sample/sampling.h"
#include "report/top/screen.h"
#include "vitals/vitals.h"

enum {
    SNAPSHOT_ROWS = 33,
    /* The profile is emptied when its calls and stacks together pass this number. */
    PROFILE_LIMIT = 300 * 1000,
};

#define UPDATE_INTERVAL_NS NS_PER_SECOND

struct top {
    struct sampling sampling;
    struct signal_queue signals;
    struct ranking ranking;
    struct top_view view;
    struct vitals_watch watch;
    uint64_t next_update_ns;
    bool done;
    int status;
    struct error farewell; /* said once the terminal is restored; may be empty */
};

static void print_snapshot(struct top *top, struct text *screen)
{
    /* Signals are queued, so a write must not block. A reader that lags misses snapshots. */
    if (poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, 0) == 0)
        return;
    text_add_char(screen, '\n');
    struct writer writer = {.descriptor = STDOUT_FILENO, .text = *screen};
    if (writer_flush(&writer))
        return;
    top->done = true;
    errno = writer.failure;
    if (writer.failure != EPIPE) {
        fail_errno(&top->farewell, "cannot write to stdout");
        top->status = EXIT_FAILED;
    }
}

static void draw(struct top *top)
{
    struct top_view *view = &top->view;
    if (view->interactive)
        full_screen_size(&view->columns, &view->rows);
    ranking_sort(&top->ranking, view->order);
    AUTO_TEXT struct text screen = {0};
    top_draw(&screen, view);
    if (!view->interactive)
        print_snapshot(top, &screen);
    else if (!full_screen_show(text_string(&screen)))
        top->done = true;
}

static void start_afresh(struct top *top, enum sample_mode mode)
{
    sampling_stop(&top->sampling);
    ranking_free(&top->ranking);
    sampling_begin_again(&top->sampling);
    top->view.paused = false;
    struct inspection *inspection = sampling_newest(&top->sampling)->inspection;
    vitals_watch_begin(&top->watch, inspection->target, inspection->vm);
    top->view.vitals = top->watch.start;
    top->next_update_ns = monotonic_ns() + UPDATE_INTERVAL_NS;
    if (!sampling_start(&top->sampling, mode, &top->farewell)) {
        top->done = true;
        top->status = EXIT_FAILED;
    }
}

static void update(struct top *top)
{
    struct profile *profile = &top->sampling.profile;
    sampler_settle(sampling_newest(&top->sampling)->sampler);
    ranking_absorb(&top->ranking, profile);
    struct inspection *inspection = sampling_newest(&top->sampling)->inspection;
    vitals_watch_end(&top->watch, inspection->target, inspection->vm, &top->view.vitals);
    draw(top);
    if (profile->table->calls.count + profile->stacks.count > PROFILE_LIMIT ||
        sampler_inspection_is_bloated(sampling_newest(&top->sampling)->sampler)) {
        ranking_free(&top->ranking);
        sampling_begin_again(&top->sampling);
    }
    top->next_update_ns = monotonic_ns() + UPDATE_INTERVAL_NS;
}

static size_t moved(size_t position, long distance)
{
    return distance < 0 && (size_t)-distance > position ? 0 : position + (size_t)distance;
}

static void move(struct top *top, long distance)
{
    struct top_view *view = &top->view;
    size_t count = top->ranking.threads.count;
    if (view->shows_stack) {
        view->scroll = moved(view->scroll, distance);
    } else if (count) {
        size_t index = moved(top_selected_index(view), distance);
        view->selected = top->ranking.threads.items[index < count ? index : count - 1]->tid;
    }
}

static void show_stack(struct top *top, bool shown)
{
    move(top, 0); /* holds on to the thread that is first now */
    top->view.shows_stack = shown && top->view.selected;
    top->view.scroll = 0;
}

/* While paused, jpns costs the JVM nothing. */
static void toggle_pause(struct top *top)
{
    if (top->view.paused) {
        start_afresh(top, top->sampling.profile.jvm.mode);
    } else {
        sampling_stop(&top->sampling);
        top->view.paused = true;
    }
}

static void press(struct top *top, int key)
{
    struct top_view *view = &top->view;
    long page = (long)view->rows / 2;
    if (key == 'q')
        top->done = true;
    else if (key == 'p' || key == ' ')
        toggle_pause(top);
    else if (key == 'm' || key == 'w')
        start_afresh(top, top->sampling.profile.jvm.mode == MODE_WALL ? MODE_CPU : MODE_WALL);
    else if (key == 's')
        view->order = (view->order + 1) % RANKING_ORDER_COUNT;
    else if (key == KEY_UP || key == 'k' || key == KEY_PAGE_UP)
        move(top, key == KEY_PAGE_UP ? -page : -1);
    else if (key == KEY_DOWN || key == 'j' || key == KEY_PAGE_DOWN)
        move(top, key == KEY_PAGE_DOWN ? page : 1);
    else if (key == '\n' || key == '\r')
        show_stack(top, !view->shows_stack);
    else if (key == KEY_RIGHT || key == KEY_LEFT || key == KEY_ESCAPE)
        show_stack(top, key == KEY_RIGHT);
}

static void read_keys(struct top *top)
{
    int keys[KEYS_AT_ONCE];
    int count = full_screen_read_keys(keys);
    top->done |= count < 0;
    for (int i = 0; i < count && !top->done; i++)
        press(top, keys[i]);
}

static void suspend(struct top *top)
{
    bool was_running = !top->view.paused;
    if (was_running)
        toggle_pause(top);
    full_screen_leave();
    raise(SIGSTOP);
    full_screen_enter();
    if (was_running)
        toggle_pause(top);
}

static void take_turn(struct top *top)
{
    struct sampler *sampler = sampling_newest(&top->sampling)->sampler;
    uint64_t deadline = sampler ? sampler_deadline(sampler) : UINT64_MAX;
    if (sampler && top->next_update_ns < deadline)
        deadline = top->next_update_ns;
    struct wakening wakening =
        signal_queue_wait(&top->signals, top->view.interactive ? STDIN_FILENO : -1, deadline);

    if (wakening.signal || wakening.input_ready) {
        if (wakening.signal == SIGTSTP)
            suspend(top);
        else if (wakening.signal)
            top->done = wakening.signal != SIGWINCH;
        else
            read_keys(top);
        if (!top->done)
            draw(top);
    } else if (sampler && !sampler_step(sampler)) {
        fail(&top->farewell, ERROR_ENDED, "the JVM has ended");
        top->done = true;
    } else if (sampler && monotonic_ns() >= top->next_update_ns) {
        update(top);
    }
}

static void watch(struct top *top, const struct options *options)
{
    start_afresh(top, options->mode);
    if (top->done)
        return;
    sampling_report_fallback(&top->sampling);
    if (!sampler_has_matched(sampling_newest(&top->sampling)->sampler))
        notice("no thread matches --thread yet; waiting for one to start");
    if (top->view.interactive) {
        setlocale(LC_CTYPE, ""); /* for the widths of characters */
        signal_queue_add(&top->signals, SIGWINCH);
        signal_queue_add(&top->signals, SIGTSTP);
        full_screen_enter();
        draw(top);
    }
    while (!top->done)
        take_turn(top);
    full_screen_leave();
}

int command_top(const struct options *options)
{
    struct top top = {0};
    sampling_init(&top.sampling, options, (struct profile_detail){.by_thread = true});
    top.view = (struct top_view){
        .profile = &top.sampling.profile,
        .ranking = &top.ranking,
        .interactive = full_screen_is_possible(),
        .color = use_color(options, STDOUT_FILENO),
        .rows = SNAPSHOT_ROWS,
    };
    struct error error;
    struct inspection *inspection = open_inspection(options, &error);
    if (inspection)
        sampling_adopt(&top.sampling, inspection);
    if (inspection && signal_queue_open(&top.signals, &error)) {
        watch(&top, options);
    } else {
        top.farewell = error;
        top.status = EXIT_FAILED;
    }
    if (top.farewell.code)
        notice("%s", top.farewell.message);
    ranking_free(&top.ranking);
    sampling_free(&top.sampling);
    return top.status;
}
