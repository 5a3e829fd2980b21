#include "repl/terminal.h"

#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include <readline/history.h>
#include <readline/readline.h>

#include "base/cleanup.h"
#include "base/escape.h"
#include "repl/syntax.h"

enum {
    HISTORY_LIMIT = 1000
};

static volatile sig_atomic_t interrupted, resumed;

static struct {
    struct terminal_client client;
    struct completions completions;
    size_t word_start;
    char *history_path;
} terminal;

bool terminal_interrupted(void)
{
    return interrupted;
}

static void note_signal(int number)
{
    if (number == SIGINT)
        interrupted = 1;
    else
        resumed = 1;
}

static char *make_prompt(void)
{
    bool bold = terminal.client.bold_prompt;
    return alloc_printf("%s%s%s", bold ? "\001\033[1m\002" : "",
                        terminal.client.prompt(terminal.client.context),
                        bold ? "\001\033[0m\002" : "");
}

static int redraw_after_signal(void)
{
    if (interrupted) {
        rl_replace_line("", 1);
        rl_crlf();
    }
    if (interrupted || resumed) {
        interrupted = resumed = 0;
        fflush(rl_outstream);
        AUTO_FREE char *prompt = make_prompt();
        rl_set_prompt(prompt);
        rl_forced_update_display();
    }
    return 0;
}

void completions_offer(struct completions *completions, const char *candidate)
{
    if (!candidate || strncmp(candidate, completions->prefix, strlen(completions->prefix)) != 0)
        return;
    /* A name that needs escapes cannot be typed, and must not reach the terminal raw. */
    AUTO_TEXT struct text printable = {0};
    text_add_printable(&printable, candidate);
    if (strcmp(text_string(&printable), candidate) != 0)
        return;
    int kept = (int)(completions->prefix - completions->line);
    VEC_PUSH(&completions->lines, alloc_printf("%.*s%s", kept, completions->line, candidate));
}

static char *next_match(const char *word, int continued)
{
    (void)word, (void)continued;
    struct completions *completions = &terminal.completions;
    if (!completions->lines.count)
        return NULL;
    AUTO_FREE char *line = completions->lines.items[--completions->lines.count];
    return alloc_string(line + terminal.word_start);
}

/* Candidates are whole lines, since a thread's name may span several of readline's words. */
static char **complete_word(const char *word, int start, int end)
{
    AUTO_FREE char *line = alloc_printf("%.*s", end, rl_line_buffer);
    terminal.completions = (struct completions){.line = line, .prefix = line};
    terminal.word_start = (size_t)start;
    terminal.client.complete(terminal.client.context, &terminal.completions);
    rl_attempted_completion_over = 1;
    rl_completion_suppress_append = terminal.completions.open_ended;
    char **matches = rl_completion_matches(word, next_match);
    VEC_FREE(&terminal.completions.lines);
    return matches;
}

/* Makes the file and its folders, for the user's eyes alone. NULL if there can be no history. */
static char *make_history_file(void)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    char *path = NULL;
    if (state && state[0] == '/')
        path = alloc_printf("%s/jpns/history", state);
    else if (home && home[0] == '/')
        path = alloc_printf("%s/.local/state/jpns/history", home);
    else
        return NULL;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    AUTO_CLOSE int file = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    struct stat status;
    if (file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_uid == geteuid())
        return path;
    free(path);
    return NULL;
}

void terminal_open(const struct terminal_client *client)
{
    terminal.client = *client;
    setlocale(LC_CTYPE, "");
    rl_readline_name = "jpns";
    /* With results redirected to a file, the prompt must still be seen. */
    rl_outstream = isatty(STDOUT_FILENO) ? stdout : stderr;
    rl_attempted_completion_function = complete_word;
    rl_completer_word_break_characters = (char *)" \t.";
    rl_signal_event_hook = redraw_after_signal;
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGCONT, &action, NULL);
    using_history();
    stifle_history(HISTORY_LIMIT);
    terminal.history_path = make_history_file();
    if (terminal.history_path)
        read_history(terminal.history_path);
}

void terminal_close(void)
{
    if (terminal.history_path)
        history_truncate_file(terminal.history_path, HISTORY_LIMIT);
    free(terminal.history_path);
    terminal.history_path = NULL;
    clear_history();
}

/* Each line is saved at once, so that neither a kill nor a second REPL loses any. */
static void remember(const char *line)
{
    const HIST_ENTRY *last = history_get(history_base + history_length - 1);
    if (!line[strspn(line, BLANKS)] || (last && strcmp(last->line, line) == 0))
        return;
    add_history(line);
    if (terminal.history_path)
        append_history(1, terminal.history_path);
}

bool terminal_read_line(struct text *line)
{
    interrupted = resumed = 0;
    AUTO_FREE char *prompt = make_prompt();
    AUTO_FREE char *typed = readline(prompt);
    interrupted = 0;
    if (!typed) {
        fputs("quit\n", rl_outstream);
        fflush(rl_outstream);
        return false;
    }
    remember(typed);
    line->length = 0;
    text_add(line, typed);
    return true;
}
