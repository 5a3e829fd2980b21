/* Commands about threads as wholes. */
#include "repl/commands/commands.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/suggest.h"
#include "model/activity.h"
#include "pack/recall.h"
#include "report/dump/formats.h"
#include "report/dump/text.h"
#include "report/findings/findings.h"

enum {
    NAME_COLUMN_LIMIT = 40,
    MATCHES_SHOWN = 4,
};

static const char *name_of(const struct dump_thread *thread)
{
    return thread->thread.name ? thread->thread.name : "";
}

static void add_activity(struct text *text, const struct dump_thread *thread)
{
    const struct location *own = place_of(thread).own;
    if (own && is_java(own))
        text_printf(text, "%s.%s", own->class_name, own->method_name);
    else if (own)
        text_add(text, own->short_symbol);
}

static void say_thread_row(struct session *session, const struct dump_thread *thread, int width)
{
    const struct thread *own = &thread->thread;
    char tid[16] = "-", id[24] = "-";
    if (own->tid)
        snprintf(tid, sizeof tid, "%d", own->tid);
    if (own->object)
        snprintf(id, sizeof id, "#%" PRId64, own->java_id);
    AUTO_TEXT struct text activity = {0};
    add_activity(&activity, thread);
    say(session, "%c %7s %6s  %-13s  %-*s  %s%s", thread == session->thread ? '*' : ' ', tid, id,
        own->state ? java_state_name(own->state) : "-", width, name_of(thread),
        text_string(&activity), own->is_virtual ? "  [virtual]" : "");
}

static bool is_listed(const struct dump_thread *thread, const char *pattern)
{
    return thread->selected &&
           (loosely_matches(pattern, name_of(thread)) ||
            thread_matches(&thread->thread, &(struct selector){pattern, AS_GLOB}, 1));
}

bool run_threads(struct session *session, const struct command_line *line, struct error *error)
{
    size_t width = strlen("NAME"), count = 0;
    VEC_EACH(&session->builder.dump.threads, thread) {
        size_t length = strlen(name_of(thread));
        if (is_listed(thread, line->argument)) {
            width = length > width && length <= NAME_COLUMN_LIMIT ? length : width;
            count++;
        }
    }
    if (!count)
        return fail(error, ERROR_NOT_FOUND, "no thread matches '%s'", line->argument);
    say(session, "  %7s %6s  %-13s  %-*s  %s", "TID", "ID", "STATE", (int)width, "NAME", "IN");
    VEC_EACH(&session->builder.dump.threads, thread)
        if (session_goes_on(session) && is_listed(thread, line->argument))
            say_thread_row(session, thread, (int)width);
    return true;
}

static bool is_meant(const struct dump_thread *thread, const char *text,
                     enum selector_reading reading)
{
    /* A mounted virtual thread only borrows its carrier's ids. */
    struct thread own = thread->thread;
    if (own.is_virtual)
        own.tid = own.nid = 0;
    return thread_matches(&own, &(struct selector){text, reading}, 1);
}

static void add_choice(struct text *text, const struct dump_thread *thread)
{
    text_printf(text, "%s\"%s\" ", text->length ? ", " : "", name_of(thread));
    if (thread->thread.is_virtual)
        text_printf(text, "(#%" PRId64 ")", thread->thread.java_id);
    else
        text_printf(text, "(%d)", thread->thread.tid);
}

static const struct dump_thread *find_thread(struct session *session, const char *selector,
                                             struct error *error)
{
    const struct dump_thread *found = NULL;
    size_t count = 0;
    AUTO_TEXT struct text choices = {0};
    struct suggestion suggestion = {.typed = selector};
    for (enum selector_reading reading = 0; reading < READING_COUNT && !count; reading++) {
        VEC_EACH(&session->builder.dump.threads, thread) {
            if (thread->selected && is_meant(thread, selector, reading)) {
                found = thread;
                if (count++ < MATCHES_SHOWN)
                    add_choice(&choices, thread);
            } else if (reading == AS_PART_OF_NAME) {
                suggestion_offer(&suggestion, name_of(thread));
            }
        }
    }
    if (count > 1)
        fail(error, ERROR_USAGE, "%zu threads match '%s'; choose one by name or number: %s%s",
             count, selector, text_string(&choices), count > MATCHES_SHOWN ? "..." : "");
    else if (!count && suggestion.best)
        fail(error, ERROR_NOT_FOUND, "no thread matches '%s'; did you mean \"%s\"?", selector,
             suggestion.best);
    else if (!count)
        fail(error, ERROR_NOT_FOUND, "no thread matches '%s'; `threads` lists names, tids and #ids",
             selector);
    return count == 1 ? found : NULL;
}

void say_selected_thread(struct session *session)
{
    text_add_thread_header(&session->out->text, session->thread, session->color);
    if (session->frames.count)
        say_frame(session, session->selected);
    else
        text_add_incomplete(&session->out->text, session->thread, session->color);
}

bool run_thread(struct session *session, const struct command_line *line, struct error *error)
{
    if (strcmp(line->argument, "apply all bt") == 0)
        return run_pss(session, line, error);
    if (line->word_count) {
        const struct dump_thread *thread = find_thread(session, line->argument, error);
        if (!thread)
            return false;
        session_select_thread(session, thread);
    }
    say_selected_thread(session);
    return true;
}

void complete_thread(struct session *session, struct completions *completions)
{
    VEC_EACH(&session->builder.dump.threads, thread)
        if (thread->selected && *name_of(thread))
            completions_offer(completions, name_of(thread));
}

bool run_pss(struct session *session, const struct command_line *line, struct error *error)
{
    (void)line, (void)error;
    const char *separator = "";
    VEC_EACH(&session->builder.dump.threads, thread) {
        if (thread->selected && session_goes_on(session)) {
            text_add(&session->out->text, separator);
            say_stack(session, thread, SHOW_HEADER | SHOW_NATIVE);
            separator = "\n";
        }
    }
    return true;
}

bool run_findings(struct session *session, const struct command_line *line, struct error *error)
{
    (void)line, (void)error;
    VEC_EACH(&session->builder.dump.findings, finding) {
        text_add(&session->out->text, finding == session->builder.dump.findings.items ? "" : "\n");
        text_add_finding(&session->out->text, &session->builder.dump, finding, session->color);
    }
    if (!session->builder.dump.findings.count)
        say(session, "The snapshot has no finding; `why` looks for more.");
    return true;
}

bool run_why(struct session *session, const struct command_line *line, struct error *error)
{
    (void)line;
    struct dump_options options = session->builder.options;
    options.locals = options.keep_snapshots = false;
    options.for_why = options.unmounted_virtual = true;
    options.watch_ns = session->jvm == JVM_RUNNING ? NS_PER_SECOND : 0;
    struct dump_builder builder = {0};
    bool taken = (session->jvm == JVM_IN_CORE || session_has_memory(session, error)) &&
                 dump_take_or_recall(session->inspection, &options, &builder, error);
    if (taken)
        write_why(session->out, &builder.dump, session->color);
    dump_builder_free(&builder);
    return taken;
}

bool run_refresh(struct session *session, const struct command_line *line, struct error *error)
{
    (void)line;
    if (session->jvm == JVM_IN_CORE) {
        say(session, "A %s does not change.",
            session->inspection->target->packed ? "pack" : "core");
        return true;
    }
    if (!session_take_snapshot(session, error))
        return false;
    say_findings_in_brief(session);
    say_selected_thread(session);
    return true;
}

void say_findings_in_brief(struct session *session)
{
    VEC_EACH(&session->builder.dump.findings, finding) {
        AUTO_TEXT struct text headline = {0};
        text_add_headline(&headline, &session->builder.dump, finding);
        say(session, "%s (see `findings`)", text_string(&headline));
    }
}
