#include "cli/io/full_screen.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/notice.h"
#include "base/writer.h"

enum {
    USUAL_COLUMNS = 80,
    USUAL_ROWS = 24,
    HELD_BYTES_LIMIT = 16 * 1024,
};

/* The alternate screen, no cursor and no wrapping; and the reverse. */
static const char enter_codes[] = "\033[?1049h\033[?25l\033[?7l";
static const char leave_codes[] = "\033[m\033[?7h\033[?25h\033[?1049l";

static struct termios original_settings;
static volatile sig_atomic_t entered;
static struct notice_handler usual_handler;
static struct text held_notices; /* each ends in a NUL */

static void hold_notice(void *context, const char *message)
{
    (void)context;
    if (held_notices.length < HELD_BYTES_LIMIT)
        text_add_bytes(&held_notices, message, strlen(message) + 1);
}

bool full_screen_is_possible(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

static void restore_terminal(void)
{
    if (!entered)
        return;
    entered = false;
    if (write(STDOUT_FILENO, leave_codes, sizeof leave_codes - 1) >= 0 || errno != EIO)
        tcsetattr(STDIN_FILENO, TCSANOW, &original_settings);
}

void full_screen_leave(void)
{
    if (entered)
        notice_set_handler(usual_handler);
    restore_terminal();
    for (size_t at = 0; at < held_notices.length; at += strlen(held_notices.data + at) + 1)
        usual_handler.call(usual_handler.context, held_notices.data + at);
    text_free(&held_notices);
}

static void leave_and_die(int number)
{
    restore_terminal();
    raise(number);
}

static void guard_exits(void)
{
    static const int deadly[] = {SIGQUIT, SIGILL,  SIGABRT, SIGBUS,  SIGFPE,
                                 SIGSEGV, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    static bool guarded;
    if (guarded)
        return;
    guarded = true;
    atexit(full_screen_leave);
    struct sigaction action = {.sa_handler = leave_and_die, .sa_flags = (int)SA_RESETHAND}, earlier;
    for (size_t i = 0; i < COUNT_OF(deadly); i++)
        if (sigaction(deadly[i], NULL, &earlier) == 0 && earlier.sa_handler == SIG_DFL)
            sigaction(deadly[i], &action, NULL);
}

void full_screen_enter(void)
{
    /* In the background, tcdrain waits until the shell has handed the terminal over. */
    if (entered || tcdrain(STDIN_FILENO) != 0 || tcgetattr(STDIN_FILENO, &original_settings) != 0)
        return;
    guard_exits();
    entered = true;
    usual_handler = notice_set_handler((struct notice_handler){.call = hold_notice});
    struct termios settings = original_settings;
    settings.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    settings.c_cc[VMIN] = 1;
    settings.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &settings);
    if (write(STDOUT_FILENO, enter_codes, sizeof enter_codes - 1) < 0)
        full_screen_leave();
}

void full_screen_size(size_t *columns, size_t *rows)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    *columns = size.ws_col ? size.ws_col : USUAL_COLUMNS;
    *rows = size.ws_row ? size.ws_row : USUAL_ROWS;
}

bool full_screen_show(const char *lines)
{
    struct writer writer = {.descriptor = STDOUT_FILENO};
    for (int row = 1; *lines; row++) {
        size_t length = strcspn(lines, "\n");
        text_printf(&writer.text, "\033[%d;1H\033[K", row);
        text_add_bytes(&writer.text, lines, length);
        lines += length + (lines[length] != '\0');
    }
    bool shown = writer_flush(&writer);
    writer_free(&writer);
    return shown;
}

/* Decodes what follows "ESC [" or "ESC O", and moves past it. */
static int decode_sequence(const char **cursor)
{
    const char *parameters = *cursor;
    *cursor += strspn(parameters, "0123456789;");
    char final = **cursor;
    *cursor += final != '\0';
    switch (final) {
    case 'A':
        return KEY_UP;
    case 'B':
        return KEY_DOWN;
    case 'C':
        return KEY_RIGHT;
    case 'D':
        return KEY_LEFT;
    default:
        if (strncmp(parameters, "5~", 2) == 0)
            return KEY_PAGE_UP;
        return strncmp(parameters, "6~", 2) == 0 ? KEY_PAGE_DOWN : KEY_UNKNOWN;
    }
}

int full_screen_read_keys(int keys[KEYS_AT_ONCE])
{
    char typed[KEYS_AT_ONCE + 1];
    ssize_t length = read(STDIN_FILENO, typed, KEYS_AT_ONCE);
    if (length <= 0)
        return length < 0 && (errno == EINTR || errno == EAGAIN) ? 0 : -1;
    typed[length] = '\0';
    int count = 0;
    for (const char *cursor = typed; cursor < typed + length;) {
        if (cursor[0] == KEY_ESCAPE && (cursor[1] == '[' || cursor[1] == 'O')) {
            cursor += 2;
            keys[count++] = decode_sequence(&cursor);
        } else {
            keys[count++] = (unsigned char)*cursor++;
        }
    }
    return count;
}
