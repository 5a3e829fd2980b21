#include "report/top/screen.h"

#include <inttypes.h>
#include <wchar.h>

#include "base/escape.h"
#include "base/unicode.h"
#include "report/profile/caption.h"
#include "report/vitals.h"

enum {
    HEADER_ROWS = 4,
    NAME_COLUMNS = 26,
};

#define PLAIN ""
#define BOLD "\033[1m"
#define INVERSE "\033[7m"

struct page {
    struct text *screen;
    const struct top_view *view;
    struct text line;
    size_t rows;
};

/* Adds as much of a printable string as fits, and gives the columns that it took. */
static size_t add_clipped(struct text *text, const char *string, size_t columns)
{
    size_t used = 0;
    while (*string) {
        uint32_t codepoint = utf8_next(&string);
        int known_width = wcwidth((wchar_t)codepoint);
        size_t width = known_width < 0 ? 1 : (size_t)known_width;
        if (used + width > columns)
            break;
        text_add_codepoint(text, codepoint);
        used += width;
    }
    return used;
}

static void end_line(struct page *page, const char *style)
{
    const struct top_view *view = page->view;
    if (page->rows++ < view->rows) {
        bool styled = view->color && *style;
        text_add(page->screen, styled ? style : "");
        add_clipped(page->screen, text_string(&page->line),
                    view->interactive ? view->columns : SIZE_MAX);
        text_add(page->screen, styled ? "\033[m\n" : "\n");
    }
    page->line.length = 0;
}

static const char *style_of(enum shade shade)
{
    static const char *const styles[SHADE_COUNT] = {
        [SHADE_INTERPRETED] = "\033[32m",  [SHADE_C1] = "\033[32m",   [SHADE_C2] = "\033[32m",
        [SHADE_INLINED_JAVA] = "\033[32m", [SHADE_STUB] = "\033[36m", [SHADE_VM] = "\033[33m",
        [SHADE_KERNEL] = "\033[35m",
    };
    return styles[shade] ? styles[shade] : PLAIN;
}

static void draw_header(struct page *page)
{
    const struct top_view *view = page->view;
    const struct profile *profile = view->profile;
    text_add(&page->line, view->paused ? "PAUSED  " : "");
    text_add_printable(&page->line, profile->jvm.title);
    end_line(page, BOLD);

    caption_add_method(&page->line, &profile->jvm);
    text_add(&page->line, ": ");
    if (profile->jvm.mode == MODE_WALL)
        text_printf(&page->line, "%zu threads", view->ranking->threads.count);
    else if (profile->jvm.mode == MODE_LOCK)
        text_printf(&page->line, "%.1f threads wait", view->ranking->load);
    else if (mode_facts(profile->jvm.mode).unit == UNIT_BYTES)
        text_printf(&page->line, "%.1f MiB/s", view->ranking->load);
    else
        text_printf(&page->line, "%.0f%% of a core", 100 * view->ranking->load);
    text_printf(&page->line, ", %.1f%% incomplete, %" PRIu64 " lost",
                100 * view->ranking->incomplete_share, profile->lost);
    end_line(page, PLAIN);
    text_add_vitals(&page->line, &view->vitals);
    end_line(page, PLAIN);
    end_line(page, PLAIN);
}

size_t top_selected_index(const struct top_view *view)
{
    for (size_t i = 0; i < view->ranking->threads.count; i++)
        if (view->ranking->threads.items[i]->tid == view->selected)
            return i;
    return 0;
}

static void add_method(struct text *line, const struct ranked_method *method)
{
    text_add(line, method->label);
    text_add(line, method->guessed > method->total / 2 ? "  [approximate]" : "");
}

static void draw_thread(struct page *page, const struct ranked_thread *thread, bool selected)
{
    AUTO_TEXT struct text name = {0};
    text_add_printable(&name, thread->name);
    text_add_char(&page->line, selected ? '>' : ' ');
    if (thread->tid > 0)
        text_printf(&page->line, "%7d", (int)thread->tid);
    else
        text_add(&page->line, "virtual");
    bool in_bytes = mode_facts(page->view->profile->jvm.mode).unit == UNIT_BYTES;
    text_printf(&page->line, " %6.1f  ", (in_bytes ? 1 : 100) * thread->load);
    size_t width = add_clipped(&page->line, text_string(&name),
                               page->view->interactive ? NAME_COLUMNS : SIZE_MAX);
    text_printf(&page->line, "%*s  ", width < NAME_COLUMNS ? (int)(NAME_COLUMNS - width) : 0, "");
    if (thread->busiest)
        add_method(&page->line, thread->busiest);
    end_line(page, selected ? INVERSE : PLAIN);
}

static void draw_threads(struct page *page, size_t room)
{
    const struct top_view *view = page->view;
    const struct ranking *ranking = view->ranking;
    static const char *const loads[MODE_COUNT] = {
        [MODE_CPU] = "CPU%",   [MODE_WALL] = "WALL%", [MODE_ALLOC] = "MiB/s",
        [MODE_LOCK] = "WAIT%", [MODE_RSS] = "MiB/s",
    };
    text_printf(&page->line, "%8s %6s  %-*s  MOSTLY IN", "TID", loads[view->profile->jvm.mode],
                NAME_COLUMNS, "THREAD");
    end_line(page, BOLD);
    if (!ranking->threads.count) {
        text_add(&page->line, ranking->periods > 0 ? "  (no thread was sampled)" : "  (sampling)");
        end_line(page, PLAIN);
    }
    size_t selected = top_selected_index(view);
    size_t first = selected < room ? 0 : selected - room + 1;
    for (size_t i = first; i < ranking->threads.count && i < first + room; i++)
        draw_thread(page, ranking->threads.items[i], view->interactive && i == selected);
    end_line(page, PLAIN);
}

static void draw_methods(struct page *page, size_t last_row)
{
    text_printf(&page->line, "%8s %6s  METHOD", "OWN%", "TOTAL%");
    end_line(page, BOLD);
    const struct ranking *ranking = page->view->ranking;
    for (size_t i = 0; i < ranking->methods.count && page->rows < last_row; i++) {
        const struct ranked_method *method = ranking->methods.items[i];
        text_printf(&page->line, "%8.1f %6.1f  ", 100 * method->own, 100 * method->total);
        add_method(&page->line, method);
        end_line(page, style_of(method->shade));
    }
}

static void draw_step(struct page *page, const struct path_step *step)
{
    enum shade shade = frame_shade(step->frame);
    text_printf(&page->line, "%8.1f  %-14s  ", 100 * step->share, shade_styles[shade].name);
    label_add_frame(&page->line, step->frame, &page->view->profile->detail, LABEL_PLAIN);
    if (step->frame->file) {
        text_add(&page->line, step->frame->approximate ? "  (near " : "  (");
        label_add_position(&page->line, step->frame);
        text_add_char(&page->line, ')');
    }
    end_line(page, style_of(shade));
}

static void draw_stack(struct page *page, struct top_view *view, size_t last_row)
{
    const struct ranking *ranking = view->ranking;
    common_path path = {0};
    const char *reason = ranking_path(ranking, view->profile, view->selected, &path);
    text_add(&page->line, "  SHARE%  Commonest stack of ");
    if (view->selected > 0)
        text_printf(&page->line, "thread %d", (int)view->selected);
    else
        text_add(&page->line, "a virtual thread");
    if (path.count) {
        text_add(&page->line, ", ");
        text_add_printable(&page->line, ranking->threads.items[top_selected_index(view)]->name);
    } else {
        text_add(&page->line, ": it has no recent samples");
    }
    end_line(page, BOLD);

    size_t room = last_row > page->rows ? last_row - page->rows : 0;
    size_t lines = path.count + (reason != NULL);
    if (view->scroll + room > lines)
        view->scroll = lines > room ? lines - room : 0;
    for (size_t i = view->scroll; i < path.count && page->rows < last_row; i++)
        draw_step(page, &path.items[path.count - 1 - i]);
    if (reason && page->rows < last_row) {
        text_printf(&page->line, "!  incomplete: %s", reason);
        end_line(page, BOLD);
    }
    VEC_FREE(&path);
}

static void draw_keys(struct page *page)
{
    static const char *const orders[] = {"own", "total", "name"};
    const struct top_view *view = page->view;
    while (page->rows + 1 < view->rows)
        end_line(page, PLAIN);
    text_printf(&page->line, "q quit  p %s  m %s  ", view->paused ? "resume" : "pause",
                view->profile->jvm.mode == MODE_WALL ? "cpu" : "wall");
    if (view->shows_stack)
        text_add(&page->line, "Up/Down scroll  Enter back");
    else
        text_printf(&page->line, "s sort (%s)  Up/Down select  Enter stack", orders[view->order]);
    end_line(page, INVERSE);
}

void top_draw(struct text *screen, struct top_view *view)
{
    struct page page = {.screen = screen, .view = view};
    size_t last_row = view->rows - (view->interactive && view->rows > 0);
    draw_header(&page);
    if (view->shows_stack) {
        draw_stack(&page, view, last_row);
    } else {
        draw_threads(&page, view->rows > HEADER_ROWS + 3 ? (view->rows - HEADER_ROWS) / 3 : 1);
        draw_methods(&page, last_row);
    }
    if (view->interactive)
        draw_keys(&page);
    text_free(&page.line);
}
