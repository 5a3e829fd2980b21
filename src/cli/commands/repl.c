#include <unistd.h>

#include "base/notice.h"
#include "cli/commands/commands.h"
#include "cli/io/output.h"
#include "cli/jvm/open.h"
#include "repl/commands/commands.h"
#include "repl/script.h"

/* `line_number` is 0 unless the command comes from a script. */
static bool execute(struct session *session, const char *text, size_t line_number)
{
    struct error error;
    session_follow_jvm(session);
    bool succeeded = run_command_line(session, text, &error);
    if (terminal_interrupted())
        session->out->text.length = 0;
    session->leaving |= !writer_flush(session->out);
    if (terminal_interrupted())
        fputs("\nCancelled.\n", stderr);
    else if (!succeeded && line_number)
        notice("line %zu: %s", line_number, error.message);
    else if (!succeeded)
        notice("%s", error.message);
    modules_report_gaps(session->inspection->modules);
    arena_free(&session->scratch);
    return succeeded;
}

static bool run_arguments(struct session *session, const word_list *commands)
{
    bool succeeded = true;
    for (size_t i = 0; i < commands->count; i++) {
        for (const char *rest = commands->items[i];
             *rest && !session->leaving && !terminal_interrupted();) {
            size_t length = strcspn(rest, "\n");
            succeeded &= execute(session, arena_string(&session->scratch, rest, length), 0);
            rest += length + (rest[length] == '\n');
        }
    }
    return succeeded;
}

static bool run_script(struct session *session)
{
    struct script script = {.file = stdin};
    AUTO_TEXT struct text line = {0};
    bool succeeded = true;
    for (enum script_result result;
         !session->leaving && (result = script_read_line(&script, &line)) != SCRIPT_END;) {
        if (result == SCRIPT_NOT_TEXT)
            notice("line %zu is not text, or is far too long", script.line_number);
        succeeded &=
            result == SCRIPT_LINE && execute(session, text_string(&line), script.line_number);
    }
    if (ferror(stdin))
        notice("cannot read commands from stdin: %m");
    return succeeded && !ferror(stdin);
}

static void greet(struct session *session)
{
    static const char *const circumstances[] = {
        [JVM_IN_CORE] = "",
        [JVM_RUNNING] = " This is a snapshot: the JVM runs on.",
        [JVM_FROZEN] = " The JVM is stopped until you leave.",
    };
    const struct inspection *inspection = session->inspection;
    say(session, "%s %d, JDK %s, %zu threads.%s",
        inspection->target->packed    ? "Pack of process"
        : session->jvm == JVM_IN_CORE ? "Core of process"
                                      : "Process",
        inspection->target->pid, inspection->java_version ? inspection->java_version : "unknown",
        session->builder.dump.threads.count, circumstances[session->jvm]);
    say_findings_in_brief(session);
    say(session, "`help` lists the commands.");
    say_selected_thread(session);
    writer_flush(session->out);
}

static const char *prompt(void *context)
{
    static const char *const prompts[] = {
        [JVM_IN_CORE] = "(jpns) ",
        [JVM_RUNNING] = "(jpns) ",
        [JVM_FROZEN] = "(jpns, JVM frozen) ",
        [JVM_ENDED] = "(jpns, JVM ended) ",
    };
    struct session *session = context;
    session_follow_jvm(session);
    return prompts[session->jvm];
}

static void converse(struct session *session)
{
    greet(session);
    terminal_open(
        &(struct terminal_client){session, prompt, complete_command_line, session->color});
    AUTO_TEXT struct text typed = {0};
    while (!session->leaving && terminal_read_line(&typed)) {
        /* Pasted text comes as one piece, however many lines it has. */
        const char *lines = text_string(&typed);
        run_arguments(session, &(word_list){.items = &lines, .count = 1});
    }
    terminal_close();
}

static bool run_session(struct session *session, const struct options *options)
{
    struct error error;
    if (!session_take_snapshot(session, &error)) {
        notice("%s", error.message);
        return false;
    }
    if (options->commands.count)
        return run_arguments(session, &options->commands);
    if (!isatty(STDIN_FILENO))
        return run_script(session);
    converse(session);
    return true;
}

int command_repl(const struct options *options)
{
    struct output output;
    if (!output_begin(&output, NULL))
        return EXIT_FAILED;
    struct error error;
    struct session session = {
        .freeze = options->freeze,
        .never_stop = options->never_stop,
        .unmounted_virtual = options->unmounted_virtual,
        .inspection = open_inspection(options, &error),
        .out = &output.writer,
        .color = use_color(options, output.writer.descriptor),
        .jvm = options->core ? JVM_IN_CORE : JVM_RUNNING,
    };
    if (!session.inspection)
        notice("%s", error.message);
    bool succeeded = session.inspection && run_session(&session, options);
    session_free(&session);
    inspection_close(session.inspection);
    int status = output_finish(&output);
    return succeeded ? status : EXIT_FAILED;
}
