#include "repl/commands/commands.h"

#include "base/suggest.h"
#include "dump/capture.h"
#include "hotspot/heap/guard.h"

/* What gdb and jdb would do to a process, and jpns never does. */
static const char *const controlling_words[] = {
    "b",    "break", "c",   "call", "cont", "continue", "finish", "kill",  "n",
    "next", "r",     "run", "s",    "set",  "step",     "stop",   "watch",
};

static const char *const info_topics[][2] = {
    {"frame", NULL},    {"threads", "threads"},     {"locals", "locals"},
    {"args", "locals"}, {"registers", "registers"}, {"sharedlibrary", "libraries"},
    {"locks", "locks"},
};

static bool starts_with(const char *word, const char *prefix)
{
    return strncmp(word, prefix, strlen(prefix)) == 0;
}

static bool is_named(const struct repl_command *command, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(command->aliases) && command->aliases[i]; i++)
        if (strcasecmp(command->aliases[i], name) == 0)
            return true;
    return strcasecmp(command->name, name) == 0;
}

static const struct repl_command *find_by_prefix(const char *name, struct error *error)
{
    const struct repl_command *found = NULL;
    size_t count = 0;
    AUTO_TEXT struct text names = {0};
    struct suggestion suggestion = {.typed = name};
    for (const struct repl_command *command = repl_commands; command->name; command++) {
        suggestion_offer(&suggestion, command->name);
        if (starts_with(command->name, name)) {
            text_printf(&names, "%s%s", count++ ? " or " : "", command->name);
            found = command;
        }
    }
    if (count == 1)
        return found;
    if (count)
        fail(error, ERROR_USAGE, "'%s' could be %s", name, text_string(&names));
    else if (suggestion.best)
        fail(error, ERROR_USAGE, "unknown command '%s'; did you mean %s?", name, suggestion.best);
    else
        fail(error, ERROR_USAGE, "unknown command '%.80s'; `help` lists the commands", name);
    return NULL;
}

const struct repl_command *find_command(const char *name, struct error *error)
{
    for (const struct repl_command *command = repl_commands; command->name; command++)
        if (is_named(command, name))
            return command;
    for (size_t i = 0; i < COUNT_OF(controlling_words); i++) {
        if (strcmp(name, controlling_words[i]) == 0) {
            fail(error, ERROR_USAGE,
                 "there is no '%s': jpns only reads the JVM. `refresh` takes a new snapshot", name);
            return NULL;
        }
    }
    return find_by_prefix(name, error);
}

/* For the commands that show objects. Only the last run's output stays. */
static bool run_guarded(struct session *session, const struct repl_command *command,
                        const struct command_line *line, struct error *error)
{
    uint64_t patience_ns = session->jvm == JVM_RUNNING ? HEAP_PATIENCE_NS : 0;
    struct heap_guard guard =
        heap_guard(session->jvm == JVM_ENDED ? NULL : session->inspection->vm, &patience_ns);
    size_t length = session->out->text.length;
    bool done = false;
    while (heap_guard_next(&guard)) {
        session->out->text.length = length;
        done = command->run(session, line, error);
    }
    if (guard.unknown && done)
        say(session, "(the Java heap was not read, because %s)", guard.unknown);
    else if (guard.unknown)
        fail(error, error->code, "the Java heap was not read, because %s", guard.unknown);
    return done;
}

bool run_command_line(struct session *session, const char *text, struct error *error)
{
    struct command_line line;
    if (!parse_command_line(text, &session->scratch, &line, error))
        return false;
    if (!*line.name)
        return true;
    const struct repl_command *command = find_command(line.name, error);
    if (!command)
        return false;
    if (line.word_count < command->least_words ||
        (command->most_words != ANY_WORDS && line.word_count > command->most_words) ||
        (line.modifier && command->run != run_x && command->run != run_print))
        return fail(error, ERROR_USAGE, "usage: %s%s%s", command->name,
                    *command->arguments ? " " : "", command->arguments);
    return command->run == run_print || command->run == run_find || command->run == run_instances
               ? run_guarded(session, command, &line, error)
               : command->run(session, &line, error);
}

bool run_info(struct session *session, const struct command_line *line, struct error *error)
{
    const char *rest = line->argument + strlen(line->words[0]);
    for (size_t i = 0; i < COUNT_OF(info_topics); i++) {
        const char *command = info_topics[i][1];
        if (!starts_with(info_topics[i][0], line->words[0]))
            continue;
        if (command)
            return run_command_line(session, arena_printf(&session->scratch, "%s%s", command, rest),
                                    error);
        if (!*rest)
            return run_info_frame(session, line, error);
    }
    return fail(error, ERROR_USAGE,
                "usage: info frame|threads|locals|args|locks|registers|sharedlibrary");
}

static void explain(struct session *session, const struct repl_command *command)
{
    say(session, "%s %s", command->name, command->arguments);
    say(session, "%c%s.", command->summary[0] - 'a' + 'A', command->summary + 1);
    struct text *text = &session->out->text;
    text_add(text, command->details ? command->details : "");
    for (size_t i = 0; i < COUNT_OF(command->aliases) && command->aliases[i]; i++)
        text_printf(text, "%s%s", i ? ", " : "Also: ", command->aliases[i]);
    text_add(text, command->aliases[0] ? "\n" : "");
}

bool run_help(struct session *session, const struct command_line *line, struct error *error)
{
    if (line->word_count) {
        const struct repl_command *command = find_command(line->words[0], error);
        if (command)
            explain(session, command);
        return command != NULL;
    }
    for (const struct repl_command *command = repl_commands; command->name; command++)
        say(session, "%s %-*s  %s", command->name, 28 - (int)strlen(command->name),
            command->arguments, command->summary);
    text_add(&session->out->text,
             "\n`help COMMAND` says more. Tab completes, and Ctrl-C cancels.\n");
    return true;
}

bool run_quit(struct session *session, const struct command_line *line, struct error *error)
{
    (void)line, (void)error;
    session->leaving = true;
    return true;
}

void complete_command(struct session *session, struct completions *completions)
{
    (void)session;
    for (const struct repl_command *command = repl_commands; command->name; command++)
        completions_offer(completions, command->name);
}

void complete_info(struct session *session, struct completions *completions)
{
    (void)session;
    for (size_t i = 0; i < COUNT_OF(info_topics); i++)
        completions_offer(completions, info_topics[i][0]);
}

void complete_command_line(void *context, struct completions *completions)
{
    struct session *session = context;
    const char *name = completions->line + strspn(completions->line, BLANKS);
    size_t length = strcspn(name, BLANKS);
    if (!name[length]) {
        completions->prefix = name;
        complete_command(session, completions);
        return;
    }
    struct error ignored;
    const struct repl_command *command =
        find_command(arena_string(&session->scratch, name, length), &ignored);
    completions->prefix = name + length + strspn(name + length, BLANKS);
    if (command && command->complete)
        command->complete(session, completions);
}
