#include "cli/options/options.h"

#include <getopt.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/suggest.h"
#include "cli/options/values.h"

enum {
    FIRST_LONG_CODE = 256,
    DEFAULT_RATE = 99,
};

/* The command line as words, before it is known what the command is. */
struct words {
    bool given[OPTION_COUNT];
    const char *format;
    word_list operands;
    char **after_dashes; /* NULL without "--" */
};

static bool set_choice(struct options *options, enum option_id id, const char *value,
                       struct error *error)
{
    int index;
    if (!parse_choice(value, option_specs[id].value, &index, error))
        return false;
    if (id == OPTION_MODE)
        options->wall = index == 1;
    else if (id == OPTION_ENGINE)
        options->engine = (enum engine_choice)index;
    else if (id == OPTION_DEBUGINFO)
        options->debuginfo = (enum debuginfo_level)index;
    else if (id == OPTION_UNWINDER)
        options->unwinder = (enum unwinder)index;
    else
        options->color = (enum color_choice)index;
    return true;
}

static bool set_value(struct options *options, struct words *words, enum option_id id,
                      const char *value, struct error *error)
{
    if (!*value && id != OPTION_COMMAND)
        return fail(error, ERROR_USAGE, "the value is empty");
    switch (id) {
    case OPTION_THREAD:
        VEC_PUSH(&options->threads, value);
        return true;
    case OPTION_COMMAND:
        VEC_PUSH(&options->commands, value);
        return true;
    case OPTION_DEBUG_DIR:
        VEC_PUSH(&options->debug_dirs, value);
        return true;
    case OPTION_OUTPUT:
        options->output = value;
        return true;
    case OPTION_FORMAT:
        words->format = value;
        return true;
    case OPTION_SYSROOT:
        options->sysroot = value;
        return true;
    case OPTION_JAVA_HOME:
        options->java_home = value;
        return true;
    case OPTION_DURATION:
        return parse_duration(value, &options->duration_ns, error);
    case OPTION_LOOP:
        return parse_duration(value, &options->loop_ns, error);
    case OPTION_RATE:
        return parse_rate(value, &options->rate, error);
    default:
        return set_choice(options, id, value, error);
    }
}

static void set_switches(struct options *options, const bool *given)
{
    options->help = given[OPTION_HELP];
    options->version = given[OPTION_VERSION];
    options->never_stop = given[OPTION_NEVER_STOP];
    options->freeze = given[OPTION_FREEZE];
    options->group = given[OPTION_GROUP];
    options->locals = given[OPTION_LOCALS];
    options->unmounted_virtual = given[OPTION_VIRTUAL];
    options->by_thread = given[OPTION_THREADS];
    options->by_line = given[OPTION_LINES];
    options->by_offset = given[OPTION_OFFSETS];
}

/* OPTION_COUNT for a code that is no option's. */
static enum option_id option_of_code(int code)
{
    int id = 0;
    while (id < OPTION_COUNT && code != FIRST_LONG_CODE + id &&
           !(code && code == option_specs[id].letter))
        id++;
    return (enum option_id)id;
}

static bool refuse_unknown(const char *word, struct error *error)
{
    AUTO_FREE char *name = alloc_string(word + strspn(word, "-"));
    name[strcspn(name, "=")] = '\0';
    struct suggestion suggestion = {.typed = name};
    for (int id = 0; id < OPTION_COUNT; id++)
        suggestion_offer(&suggestion, option_specs[id].name);
    if (suggestion.best)
        return fail(error, ERROR_USAGE, "unknown option '%s'; did you mean --%s?", word,
                    suggestion.best);
    return fail(error, ERROR_USAGE, "unknown option '%s'", word);
}

static bool refuse_option(int code, const char *word, struct error *error)
{
    enum option_id id = option_of_code(optopt);
    if (id == OPTION_COUNT)
        return refuse_unknown(word, error);
    if (code == ':')
        return fail(error, ERROR_USAGE, "--%s needs a value: %s", option_specs[id].name,
                    option_specs[id].value);
    return fail(error, ERROR_USAGE, "--%s takes no value", option_specs[id].name);
}

static bool is_number(const char *word)
{
    return *word && !word[strspn(word, "0123456789")];
}

static bool follows_command_to_sample(const struct words *words)
{
    const char *const *operands = words->operands.items;
    return words->operands.count > 1 && strcmp(operands[0], "sample") == 0 && *operands[1] &&
           !is_number(operands[1]);
}

static bool read_words(struct options *options, struct words *words, int argc, char **argv,
                       struct error *error)
{
    struct option longs[OPTION_COUNT + 1] = {{0}};
    AUTO_TEXT struct text letters = {0};
    text_add(&letters, "-:");
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_spec *spec = &option_specs[id];
        longs[id] = (struct option){spec->name, spec->value ? required_argument : no_argument, NULL,
                                    FIRST_LONG_CODE + id};
        if (spec->letter)
            text_printf(&letters, "%c%s", spec->letter, spec->value ? ":" : "");
    }
    optind = 0;
    for (int at = 1;; at = optind) {
        int code = getopt_long(argc, argv, text_string(&letters), longs, NULL);
        if (code == -1) {
            words->after_dashes = at < argc ? argv + optind : NULL;
            return true;
        }
        enum option_id id = option_of_code(code);
        if (code == 1)
            VEC_PUSH(&words->operands, optarg);
        else if (id == OPTION_COUNT && follows_command_to_sample(words))
            return fail(error, ERROR_USAGE,
                        "unknown option '%s'; a command to start must follow --", argv[at]);
        else if (id == OPTION_COUNT)
            return refuse_option(code, argv[at], error);
        else if (option_specs[id].value && !set_value(options, words, id, optarg, error))
            return fail(error, error->code, "--%s: %s", option_specs[id].name, error->message);
        else
            words->given[id] = true;
    }
}

static void drop_first(word_list *list)
{
    memmove(list->items, list->items + 1, --list->count * sizeof *list->items);
}

static void take_command(struct options *options, struct words *words)
{
    if (words->operands.count && strcmp(words->operands.items[0], "help") == 0) {
        options->help = true;
        drop_first(&words->operands);
    }
    for (int command = 0; command < COMMAND_COUNT && words->operands.count; command++) {
        if (strcmp(words->operands.items[0], command_specs[command].name) == 0) {
            options->command = (enum command)command;
            options->command_named = true;
            drop_first(&words->operands);
            return;
        }
    }
    bool dumping = words->operands.count || words->after_dashes;
    for (int id = 0; id < OPTION_COUNT; id++)
        dumping |= words->given[id] && !option_fits(&option_specs[id], COMMAND_LIST);
    options->command = dumping ? COMMAND_DUMP : COMMAND_LIST;
}

/* Without a command word, a first word that is neither a pid nor a file may be a slip. */
static bool check_first_word(const word_list *operands, struct error *error)
{
    struct suggestion suggestion = {.typed = operands->items[0]};
    struct stat status;
    if (is_number(suggestion.typed) || stat(suggestion.typed, &status) == 0)
        return true;
    for (int command = 0; command < COMMAND_COUNT; command++)
        suggestion_offer(&suggestion, command_specs[command].name);
    if (suggestion.best)
        return fail(error, ERROR_USAGE, "unknown command '%s'; did you mean %s?", suggestion.typed,
                    suggestion.best);
    return operands->count == 1 ||
           fail(error, ERROR_USAGE, "unknown command '%s'", suggestion.typed);
}

static bool take_target(struct options *options, struct words *words, struct error *error)
{
    const char *name = command_specs[options->command].name;
    bool sampling = options->command == COMMAND_SAMPLE;
    bool reads_cores = option_fits(&option_specs[OPTION_SYSROOT], options->command);
    word_list *operands = &words->operands;
    if (sampling && words->after_dashes) {
        options->launch = words->after_dashes;
        if (operands->count)
            return fail(error, ERROR_USAGE, "sample takes a pid or -- COMMAND, not both");
        return options->launch[0] || fail(error, ERROR_USAGE, "a command to start must follow --");
    }
    for (char **word = words->after_dashes; word && *word; word++)
        VEC_PUSH(operands, *word);
    if (options->command == COMMAND_LIST)
        return !operands->count || fail(error, ERROR_USAGE, "list takes no target");
    if (!operands->count || !*operands->items[0])
        return fail(error, ERROR_USAGE, "%s needs a pid%s; `jpns` alone lists the JVMs", name,
                    reads_cores ? " or a core file"
                    : sampling  ? " or -- COMMAND"
                                : "");
    const char *target = operands->items[0];
    if (!options->command_named && !check_first_word(operands, error))
        return false;
    if (!is_number(target) && !reads_cores)
        return fail(error, ERROR_USAGE, "%s needs the pid of a running JVM, not '%s'%s", name,
                    target, sampling ? "; to start a command, put -- before it" : "");
    if (operands->count > 1)
        return fail(error, ERROR_USAGE, "%s takes one target, but '%s' follows '%s'", name,
                    operands->items[1], target);
    if (is_number(target))
        return parse_pid(target, &options->pid, error);
    options->core = target;
    return true;
}

static bool refuse_misfit(enum option_id id, enum command command, struct error *error)
{
    AUTO_TEXT struct text owners = {0};
    for (int other = 0; other < COMMAND_COUNT; other++)
        if (option_fits(&option_specs[id], (enum command)other))
            text_printf(&owners, "%s%s", owners.length ? ", " : "", command_specs[other].name);
    return fail(error, ERROR_USAGE, "--%s is not an option of %s, only of %s",
                option_specs[id].name, command_specs[command].name, text_string(&owners));
}

static bool check_fit(const struct options *options, const bool *given, struct error *error)
{
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_spec *spec = &option_specs[id];
        if (!given[id])
            continue;
        if (!option_fits(spec, options->command))
            return refuse_misfit((enum option_id)id, options->command, error);
        if (spec->target == FOR_LIVE && options->core)
            return fail(error, ERROR_USAGE, "--%s is for a running JVM, not for a core file",
                        spec->name);
        if (spec->target == FOR_CORE && options->pid)
            return fail(error, ERROR_USAGE, "--%s is for a core file, not for a running JVM",
                        spec->name);
    }
    return true;
}

static bool same_file(const char *path, const char *other_path)
{
    struct stat one, other;
    return path && other_path && stat(path, &one) == 0 && stat(other_path, &other) == 0 &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

static bool check_conflicts(const struct options *options, struct error *error)
{
    if (options->never_stop && options->freeze)
        return fail(error, ERROR_USAGE, "--freeze stops threads, which --never-stop forbids");
    if (options->never_stop && options->engine == ENGINE_PTRACE)
        return fail(error, ERROR_USAGE,
                    "--engine ptrace stops threads, which --never-stop forbids");
    if (options->format == FORMAT_JSTACK && (options->group || options->locals))
        return fail(error, ERROR_USAGE,
                    "the jstack format has no place for --%s; text and json have",
                    options->group ? "group" : "locals");
    if (same_file(options->output, options->core))
        return fail(error, ERROR_USAGE, "--output would overwrite the core file '%s'",
                    options->core);
    return true;
}

static bool interpret(struct options *options, struct words *words, struct error *error)
{
    if (options->help || options->version)
        return true;
    if (!take_target(options, words, error) || !check_fit(options, words->given, error))
        return false;
    if (options->core && !words->given[OPTION_DEBUGINFO])
        options->debuginfo = DEBUGINFO_FULL;
    return choose_format(options->command, words->format, options->output, &options->format,
                         error) &&
           check_conflicts(options, error);
}

bool options_parse(struct options *options, int argc, char **argv, struct error *error)
{
    *options = (struct options){.rate = DEFAULT_RATE};
    struct words words = {0};
    bool read = read_words(options, &words, argc, argv, error);
    set_switches(options, words.given);
    take_command(options, &words);
    bool parsed = read && interpret(options, &words, error);
    VEC_FREE(&words.operands);
    return parsed;
}

void options_free(struct options *options)
{
    VEC_FREE(&options->threads);
    VEC_FREE(&options->debug_dirs);
    VEC_FREE(&options->commands);
}
