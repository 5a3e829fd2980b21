#include "cli/options/formats.h"

#include <strings.h>

#include "base/notice.h"
#include "cli/options/table.h"

void text_add_formats(struct text *text, enum command command)
{
    enum format first = command_specs[command].format;
    text_add(text, format_specs[first].name);
    for (enum format format = 0; format < FORMAT_COUNT; format++)
        if (format != first && has_command(format_specs[format].commands, command))
            text_printf(text, "|%s", format_specs[format].name);
}

/* The length of the longest of the format's suffixes that ends the path. */
static size_t suffix_match(const struct format_spec *spec, const char *path)
{
    size_t longest = 0, path_length = strlen(path);
    for (size_t i = 0; i < COUNT_OF(spec->suffixes) && spec->suffixes[i]; i++) {
        size_t length = strlen(spec->suffixes[i]);
        if (length > longest && length <= path_length &&
            strcasecmp(path + path_length - length, spec->suffixes[i]) == 0)
            longest = length;
    }
    return longest;
}

/* The command's own formats win over another command's. */
static const struct format_spec *format_of_path(enum command command, const char *path)
{
    const struct format_spec *own = NULL, *other = NULL;
    for (const struct format_spec *spec = format_specs; spec < format_specs + FORMAT_COUNT;
         spec++) {
        size_t length = suffix_match(spec, path);
        if (length && !has_command(spec->commands, command))
            other = spec;
        else if (length && (!own || length >= suffix_match(own, path)))
            own = spec;
    }
    return own ? own : other;
}

/* With several files, --format is for those whose suffix does not tell. */
static bool choose_format(struct options *options, const char *path, bool is_one_of_several,
                          struct error *error)
{
    const struct command_spec *command = &command_specs[options->command];
    const char *name = options->format_name;
    AUTO_TEXT struct text choices = {0};
    text_add_formats(&choices, options->command);
    const struct format_spec *implied =
        (!name || is_one_of_several) && path ? format_of_path(options->command, path) : NULL;
    if (implied && !has_command(implied->commands, options->command))
        return fail(error, ERROR_USAGE,
                    "'%s' looks like %s, which `jpns %s` writes; %s writes %s (see -f)", path,
                    implied->name, command_specs[__builtin_ctz(implied->commands)].name,
                    command->name, text_string(&choices));
    options->format = implied ? (enum format)(implied - format_specs) : command->format;
    for (enum format format = 0; name && format < FORMAT_COUNT; format++) {
        const struct format_spec *spec = &format_specs[format];
        if (has_command(spec->commands, options->command) && strcasecmp(name, spec->name) == 0) {
            options->format = implied ? options->format : format;
            return true;
        }
    }
    return !name || fail(error, ERROR_USAGE, "--format: '%s' is not one of %s's formats, %s", name,
                         command->name, text_string(&choices));
}

bool choose_formats(struct options *options, struct error *error)
{
    size_t count = options->outputs.count;
    if (options->command == COMMAND_PACK) { /* it has one format, whatever the suffix */
        options->output = count ? options->outputs.items[count - 1] : NULL;
        return true;
    }
    bool several = count > 1 && has_command(IN_SAMPLE | IN_REPORT, options->command);
    for (size_t i = several || !count ? 0 : count - 1; i < count || !options->choices.count; i++) {
        options->output = count ? options->outputs.items[i] : NULL;
        VEC_EACH(&options->choices, earlier)
            if (strcmp(earlier->path, options->outputs.items[i]) == 0)
                return fail(error, ERROR_USAGE, "--output: '%s' is given twice", earlier->path);
        if (!choose_format(options, options->output, several, error))
            return false;
        VEC_PUSH(&options->choices, {options->output, options->format});
    }
    return true;
}

static bool promises_a_format(enum command command, const char *path, const char *suffix)
{
    static const char *const foreign[] = {".png",  ".jpg",  ".jpeg",  ".gif", ".webp", ".pdf",
                                          ".gz",   ".tgz",  ".zip",   ".xz",  ".zst",  ".bz2",
                                          ".lz4",  ".tar",  ".csv",   ".tsv", ".xml",  ".yml",
                                          ".yaml", ".xlsx", ".hprof", ".pack"};
    bool promises = format_of_path(command, path) != NULL;
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        promises |= strcasecmp(suffix, foreign[i]) == 0;
    return promises;
}

void warn_of_misleading_pack_name(const char *path)
{
    const char *suffix = path ? strrchr(path, '.') : NULL;
    if (suffix && strcasecmp(suffix, ".pack") != 0 && promises_a_format(COMMAND_PACK, path, suffix))
        notice("'%s' will hold a pack, which is not what %s means", path, suffix);
}

void warn_of_misleading_suffix(enum command command, enum format format, const char *path)
{
    const char *suffix = path ? strrchr(path, '.') : NULL;
    /* Any format can be called text, and a profile for pprof is compressed. */
    if (!suffix || suffix_match(&format_specs[format], path) || strcasecmp(suffix, ".txt") == 0 ||
        (format == FORMAT_PPROF && strcasecmp(suffix, ".gz") == 0 && !strcasestr(path, ".json.")) ||
        (format == FORMAT_SPEEDSCOPE && strcasecmp(suffix, ".json") == 0))
        return;
    AUTO_TEXT struct text choices = {0};
    text_add_formats(&choices, command);
    if (promises_a_format(command, path, suffix))
        notice("'%s' will hold %s, which is not what %s means; %s writes %s (see -f)", path,
               format_specs[format].name, suffix, command_specs[command].name,
               text_string(&choices));
}
