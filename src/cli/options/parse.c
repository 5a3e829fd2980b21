#include "cli/options/parse.h"

#include <getopt.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/suggest.h"
#include "cli/options/formats.h"
#include "cli/options/table.h"
#include "cli/options/values.h"

enum {
    FIRST_LONG_CODE = 256,
    DEFAULT_RATE = 99,
    WATCH_RATE = 2,
    LONGEST_PUSHED_MINUTES = 30,
};

/* The command line as words, before it is known what the command is. */
struct words {
    bool given[MOST_OPTIONS];
    word_list operands;
    char **after_dashes; /* NULL without "--" */
    jvm_finder *find;
};

static bool store(struct options *options, const struct option_spec *spec, const char *word,
                  struct error *error)
{
    if (spec->value && !*word && !spec->may_be_empty)
        return fail(error, ERROR_USAGE, "--%s: the value is empty", spec->name);
    return spec->store((char *)options + spec->offset, word, spec->value, error) ||
           fail(error, error->code, "--%s: %s", spec->name, error->message);
}

static bool was_given(const struct words *words, size_t offset)
{
    EACH_OPTION(spec)
        if (spec->offset == offset && words->given[spec - option_specs])
            return true;
    return false;
}

static const struct option_spec *option_of_code(int code)
{
    EACH_OPTION(spec)
        if (code == FIRST_LONG_CODE + (spec - option_specs) || (code && code == spec->letter))
            return spec;
    return NULL;
}

static enum command command_of_word(const char *word)
{
    enum command command = 0;
    while (command < COMMAND_COUNT && strcmp(word, command_specs[command].name) != 0)
        command++;
    return command;
}

static bool refuse_unknown(const char *word, struct error *error)
{
    AUTO_FREE char *name = alloc_string(word + strspn(word, "-"));
    name[strcspn(name, "=")] = '\0';
    struct suggestion suggestion = {.typed = name};
    EACH_OPTION(spec)
        suggestion_offer(&suggestion, spec->name);
    if (suggestion.best)
        return fail(error, ERROR_USAGE, "unknown option '%s'; did you mean --%s?", word,
                    suggestion.best);
    return fail(error, ERROR_USAGE, "unknown option '%s'", word);
}

static bool refuse_option(int code, const char *word, struct error *error)
{
    const struct option_spec *spec = option_of_code(optopt);
    if (!spec)
        return refuse_unknown(word, error);
    if (code == ':')
        return fail(error, ERROR_USAGE, "--%s needs a value: %s", spec->name, spec->value);
    return fail(error, ERROR_USAGE, "--%s takes no value", spec->name);
}

static bool is_number(const char *word)
{
    return *word && !word[strspn(word, "0123456789")];
}

static bool follows_command_to_start(const word_list *operands)
{
    enum command command =
        operands->count > 1 ? command_of_word(operands->items[0]) : COMMAND_COUNT;
    return command < COMMAND_COUNT && command_specs[command].takes & TAKES_LAUNCH &&
           *operands->items[1] && !is_number(operands->items[1]);
}

static bool read_words(struct options *options, struct words *words, int argc, char **argv,
                       struct error *error)
{
    struct option longs[MOST_OPTIONS + 1] = {{0}};
    AUTO_TEXT struct text letters = {0};
    text_add(&letters, "-:");
    EACH_OPTION(spec) {
        int id = (int)(spec - option_specs);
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
        const struct option_spec *spec = option_of_code(code);
        if (code == 1)
            VEC_PUSH(&words->operands, optarg);
        else if (!spec && follows_command_to_start(&words->operands))
            return fail(error, ERROR_USAGE,
                        "unknown option '%s'; a command to start must follow --", argv[at]);
        else if (!spec)
            return refuse_option(code, argv[at], error);
        else if (!store(options, spec, optarg, error))
            return false;
        else
            words->given[spec - option_specs] = true;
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
    options->command =
        words->operands.count ? command_of_word(words->operands.items[0]) : COMMAND_COUNT;
    options->command_named = options->command < COMMAND_COUNT;
    if (options->command_named) {
        drop_first(&words->operands);
        return;
    }
    bool dumping = words->operands.count || words->after_dashes;
    EACH_OPTION(spec)
        dumping |= words->given[spec - option_specs] && !(spec->commands & IN_LIST);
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

static bool parse_pid(const char *word, pid_t *pid, struct error *error)
{
    unsigned long long number = strtoull(word, NULL, 10);
    if (number == 0 || number > INT_MAX)
        return fail(error, ERROR_USAGE,
                    "%s is not a possible pid; for a file of that name write ./%s", word, word);
    *pid = (pid_t)number;
    return true;
}

static bool take_jvm_or_core(struct options *options, struct words *words, struct error *error)
{
    const char *name = command_specs[options->command].name;
    unsigned takes = command_specs[options->command].takes;
    bool launches = takes & TAKES_LAUNCH, reads_cores = takes & TAKES_CORE;
    word_list *operands = &words->operands;
    const char *target = operands->items[0];
    struct stat status;
    bool is_file = reads_cores && stat(target, &status) == 0 && !S_ISDIR(status.st_mode);
    if (words->find && operands->count == 1 && !is_number(target) && !is_file &&
        !words->find(target, &options->pid, error))
        return false;
    if (options->pid)
        return true;
    if (!options->command_named && !check_first_word(operands, error))
        return false;
    if (!is_number(target) && !reads_cores)
        return fail(error, ERROR_USAGE,
                    "%s needs the pid of a running JVM, or its main class or jar, not '%s'%s", name,
                    target, launches ? "; to start a command, put -- before it" : "");
    if (operands->count > 1)
        return fail(error, ERROR_USAGE, "%s takes one target, but '%s' follows '%s'", name,
                    operands->items[1], target);
    if (is_number(target))
        return parse_pid(target, &options->pid, error);
    options->core = target;
    return true;
}

static bool take_target(struct options *options, struct words *words, struct error *error)
{
    const char *name = command_specs[options->command].name;
    unsigned takes = command_specs[options->command].takes;
    bool launches = takes & TAKES_LAUNCH, reads_cores = takes & TAKES_CORE;
    word_list *operands = &words->operands;
    if (launches && words->after_dashes) {
        options->launch = words->after_dashes;
        if (operands->count)
            return fail(error, ERROR_USAGE, "%s takes a pid or -- COMMAND, not both", name);
        return options->launch[0] || fail(error, ERROR_USAGE, "a command to start must follow --");
    }
    for (char **word = words->after_dashes; word && *word; word++)
        VEC_PUSH(operands, *word);
    if (takes & TAKES_FILES) {
        VEC_EACH(operands, word)
            VEC_PUSH(&options->files, *word);
        return operands->count || fail(error, ERROR_USAGE,
                                       "%s needs a file; `jpns sample -o run.jfr` makes one", name);
    }
    if (options->all && options->command == COMMAND_WATCH)
        return !operands->count || fail(error, ERROR_USAGE, "watch takes a pid or --all, not both");
    if (!takes)
        return !operands->count || fail(error, ERROR_USAGE, "%s takes no target", name);
    if (!operands->count || !*operands->items[0])
        return fail(error, ERROR_USAGE, "%s needs a pid%s; `jpns` alone lists the JVMs", name,
                    reads_cores                         ? " or a core file"
                    : launches                          ? " or -- COMMAND"
                    : options->command == COMMAND_WATCH ? " or --all"
                                                        : "");
    return take_jvm_or_core(options, words, error);
}

static bool refuse_misfit(const struct option_spec *spec, enum command command, struct error *error)
{
    AUTO_TEXT struct text owners = {0};
    for (enum command other = 0; other < COMMAND_COUNT; other++)
        if (has_command(spec->commands, other))
            text_printf(&owners, "%s%s", owners.length ? ", " : "", command_specs[other].name);
    return fail(error, ERROR_USAGE, "--%s is not an option of %s, only of %s", spec->name,
                command_specs[command].name, text_string(&owners));
}

static bool check_fit(const struct options *options, const bool *given, struct error *error)
{
    EACH_OPTION(spec) {
        if (!given[spec - option_specs])
            continue;
        if (!has_command(spec->commands, options->command))
            return refuse_misfit(spec, options->command, error);
        if (spec->target == FOR_LIVE && options->core)
            return fail(error, ERROR_USAGE,
                        "--%s is for a running JVM, not for a core file or a pack", spec->name);
        if (spec->target == FOR_CORE && options->pid)
            return fail(error, ERROR_USAGE, "--%s is for a core file, not for a running JVM",
                        spec->name);
    }
    return true;
}

bool same_file(const char *path, const char *other_path)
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
    if (options->max_heap > 100)
        return fail(error, ERROR_USAGE, "--max-heap: a heap is at most 100%% full");
    if (same_file(options->output, options->core))
        return fail(error, ERROR_USAGE, "--output would overwrite the core file '%s'",
                    options->core);
    return true;
}

static bool check_profiles(const struct options *options, struct error *error)
{
    if (options->command == COMMAND_SAMPLE && options->unmounted_virtual &&
        options->mode != MODE_WALL)
        return fail(error, ERROR_USAGE, "--virtual needs -m wall: unmounted threads use no CPU");
    if (options->blame && options->mode != MODE_LOCK &&
        (options->command == COMMAND_SAMPLE || options->mode_given))
        return fail(error, ERROR_USAGE, "--blame needs -m lock");
    if (options->mode == MODE_RSS && options->engine == ENGINE_PTRACE)
        return fail(error, ERROR_USAGE, "-m rss needs perf events, and not --engine ptrace");
    const struct moment *from = &options->from, *to = &options->to;
    if (to->is_given && !to->is_time_of_day && !from->is_time_of_day && to->ns <= from->ns)
        return fail(error, ERROR_USAGE, "--to must be later than --from");
    VEC_EACH(&options->choices, choice) {
        bool overwrites = same_file(choice->path, options->base);
        VEC_EACH(&options->files, file)
            overwrites |= same_file(choice->path, *file);
        if (overwrites)
            return fail(error, ERROR_USAGE, "--output would overwrite the recording '%s'",
                        choice->path);
        enum format format = choice->format;
        if (options->base &&
            (format == FORMAT_JSON || format == FORMAT_PPROF || format == FORMAT_SPEEDSCOPE))
            return fail(error, ERROR_USAGE,
                        "the %s format has no place for --base; text, html, svg and collapsed have",
                        format_specs[format].name);
    }
    return true;
}

static bool check_push(const struct options *options, struct error *error)
{
    if (!options->push && options->loop_ns && options->command == COMMAND_WATCH)
        return fail(error, ERROR_USAGE, "for watch, --loop needs --push");
    if (!options->push)
        return !options->labels.count || fail(error, ERROR_USAGE, "--label needs --push");
    if (options->command == COMMAND_SAMPLE && !options->loop_ns)
        return fail(error, ERROR_USAGE, "--push needs a period, such as --loop 15s");
    if (options->loop_ns > LONGEST_PUSHED_MINUTES * (60 * NS_PER_SECOND))
        return fail(error, ERROR_USAGE,
                    "with --push, --loop may be at most %dm: Pyroscope refuses old profiles",
                    LONGEST_PUSHED_MINUTES);
    return options->outputs.count || !options->format_name || options->format == FORMAT_PPROF ||
           fail(error, ERROR_USAGE, "--push always sends pprof; for files as well, add -o FILE");
}

static bool interpret(struct options *options, struct words *words, struct error *error)
{
    if (options->help || options->version)
        return true;
    if (!take_target(options, words, error) || !check_fit(options, words->given, error))
        return false;
    if (options->core && !was_given(words, offsetof(struct options, debuginfo)))
        options->debuginfo = DEBUGINFO_FULL;
    if (options->command == COMMAND_WATCH && !was_given(words, offsetof(struct options, rate)))
        options->rate = WATCH_RATE;
    options->mode_given = was_given(words, offsetof(struct options, mode));
    if (!choose_formats(options, error))
        return false;
    if (options->push && !options->outputs.count)
        options->choices.count = 0;
    return check_conflicts(options, error) && check_profiles(options, error) &&
           check_push(options, error);
}

bool options_parse(struct options *options, int argc, char **argv, jvm_finder *find,
                   struct error *error)
{
    *options = (struct options){.rate = DEFAULT_RATE,
                                .incident_folder = "jpns-incidents",
                                .max_size = UINT64_C(1) << 30,
                                .max_pause_ns = 5 * NS_PER_SECOND};
    struct words words = {.find = find};
    bool read = read_words(options, &words, argc, argv, error);
    take_command(options, &words);
    bool parsed = read && interpret(options, &words, error);
    VEC_FREE(&words.operands);
    return parsed;
}

void options_free(struct options *options)
{
    VEC_FREE(&options->choices);
    VEC_FREE(&options->files);
    EACH_OPTION(spec)
        if (spec->store == store_list)
            VEC_FREE((word_list *)((char *)options + spec->offset));
}
