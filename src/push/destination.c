#include "push/destination.h"

#include <ctype.h>
#include <fcntl.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/codec/base64.h"
#include "base/unicode.h"
#include "target/proc/procfs.h"

#define INGEST_PATH "/ingest"

enum {
    LONGEST_SECRET = 16 << 10,
    HIGHEST_PORT = 65535,
};

enum setting {
    USER,
    PASSWORD,
    TOKEN,
    TENANT,
    SETTING_COUNT
};

/* The names that Pyroscope's own clients read. */
static const char *const variables[SETTING_COUNT] = {
    [USER] = "PYROSCOPE_BASIC_AUTH_USER",
    [PASSWORD] = "PYROSCOPE_BASIC_AUTH_PASSWORD",
    [TOKEN] = "PYROSCOPE_AUTH_TOKEN",
    [TENANT] = "PYROSCOPE_TENANT_ID",
};

/* An editor or `echo` puts these around a value. */
static void trim(struct text *value)
{
    const char *start = after_byte_order_mark(text_string(value));
    const char *end = value->data + value->length;
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    value->length = (size_t)(end - start);
    memmove(value->data, start, value->length);
}

/* A line break would start a header of its own. */
static bool check_value(const struct text *value, enum setting setting, const char *source,
                        struct error *error)
{
    if (value->length > LONGEST_SECRET)
        return fail(error, ERROR_USAGE, "%s holds more than %d bytes", source, LONGEST_SECRET);
    for (size_t i = 0; i < value->length; i++) {
        unsigned char byte = (unsigned char)value->data[i];
        if (iscntrl(byte))
            return fail(error, ERROR_USAGE,
                        "%s must hold the value alone, as one line of UTF-8 text", source);
        if ((setting == TOKEN || setting == TENANT) && (!isgraph(byte) || strchr("\"'", byte)))
            return fail(error, ERROR_USAGE,
                        "%s must hold the value alone, in ASCII, with no space or quote", source);
    }
    return true;
}

/* The file's name is not printed either: it may be the secret, put into the wrong variable. */
static bool read_setting(struct text *value, enum setting setting, struct error *error)
{
    const char *name = variables[setting];
    AUTO_FREE char *file_variable = alloc_printf("%s_FILE", name);
    AUTO_FREE char *file = alloc_printf("the file in %s", file_variable);
    const char *given = getenv(name) ?: "", *path = getenv(file_variable) ?: "";
    if (*given && *path)
        return fail(error, ERROR_USAGE, "both %s and %s are set", name, file_variable);
    text_add(value, given);
    if (*path && !procfs_read_all(AT_FDCWD, path, value, 2 * (size_t)LONGEST_SECRET))
        return fail_errno(error, "cannot read %s", file);
    trim(value);
    if (*path && !value->length)
        return fail(error, ERROR_USAGE, "%s is empty", file);
    bool is_valid = check_value(value, setting, *path ? file : name, error);
    unsetenv(name);
    unsetenv(file_variable);
    return is_valid;
}

static void add_percent_decoded(struct text *text, const char *start, const char *end)
{
    for (; start < end; start++) {
        bool is_escape = *start == '%' && end - start > 2 && isxdigit((unsigned char)start[1]) &&
                         isxdigit((unsigned char)start[2]);
        text_add_char(text, is_escape ? (char)strtol((char[]){start[1], start[2], '\0'}, NULL, 16)
                                      : *start);
        start += is_escape ? 2 : 0;
    }
}

/* Each part that the URL has wins over the environment's. */
static void take_user(struct text *settings, char *start, char *end)
{
    const char *colon = memchr(start, ':', (size_t)(end - start));
    settings[USER].length = 0;
    add_percent_decoded(&settings[USER], start, colon ?: end);
    if (colon) {
        settings[PASSWORD].length = 0;
        add_percent_decoded(&settings[PASSWORD], colon + 1, end);
    }
    memset(start, '*', (size_t)(end - start));
}

static bool is_host_and_port(const char *host, const char *end)
{
    const char *name_end = *host == '[' ? memchr(host, ']', (size_t)(end - host))
                                        : host + strcspn(host, ":/?#[]\\%") - 1;
    if (!name_end || name_end < host)
        return false;
    const char *port = name_end + 1;
    if (port == end)
        return true;
    unsigned long number = strtoul(port + 1, NULL, 10);
    return *port == ':' && port + 1 + strspn(port + 1, "0123456789") == end && number &&
           number <= HIGHEST_PORT;
}

static bool take_query(struct destination *destination, char *query, struct error *error)
{
    size_t length = strcspn(query, "#");
    destination->query = alloc_printf("&%.*s", (int)length, query);
    memset(query, '*', length);
    if (strstr(destination->query, "&name="))
        return fail(error, ERROR_USAGE,
                    "--push: leave name= out of the URL, and use --label service_name=NAME");
    AUTO_FREE char *pairs = alloc_string(destination->query);
    for (char *rest = pairs, *pair; (pair = strsep(&rest, "&"));)
        if (strchr(pair, '='))
            VEC_PUSH(&destination->secrets, alloc_string(strchr(pair, '=') + 1));
    return true;
}

/* No message quotes the URL: where it is wrong, there is no telling which part is a password. */
static bool read_url(struct destination *destination, struct text *settings, char *url,
                     struct error *error)
{
    if (strncasecmp(url, "http://", strlen("http://")) != 0 &&
        strncasecmp(url, "https://", strlen("https://")) != 0)
        return fail(error, ERROR_USAGE, "--push: the URL must begin with http:// or https://");
    for (const char *cursor = url; *cursor; cursor++)
        if (*cursor == ' ' || iscntrl((unsigned char)*cursor))
            return fail(error, ERROR_USAGE, "--push: the URL has a space or a control character");
    char *authority = strchr(url, '/') + 2;
    char *path = authority + strcspn(authority, "/?#");
    char *at = strrchr(authority, '@');
    if (at && at > path)
        return fail(error, ERROR_USAGE,
                    "--push: the URL has an @ after a /, ? or #; percent-encode them, or put the "
                    "password into %s",
                    variables[PASSWORD]);
    const char *host = at ? at + 1 : authority;
    if (!is_host_and_port(host, path))
        return fail(error, ERROR_USAGE, "--push: the URL needs a host, or a host and a port");
    if (at)
        take_user(settings, authority, at);

    char *query = path + strcspn(path, "?#");
    const char *end = query;
    while (end > path && end[-1] == '/')
        end--;
    size_t suffix = strlen(INGEST_PATH);
    if ((size_t)(end - path) >= suffix && strncmp(end - suffix, INGEST_PATH, suffix) == 0)
        end -= suffix;
    destination->url =
        alloc_printf("%.*s%.*s" INGEST_PATH, (int)(authority - url), url, (int)(end - host), host);
    return *query != '?' || take_query(destination, query + 1, error);
}

static bool make_headers(struct destination *destination, struct text *settings,
                         struct error *error)
{
    const char *values[SETTING_COUNT];
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        values[setting] = text_string(&settings[setting]);
        VEC_PUSH(&destination->secrets, alloc_string(values[setting]));
    }
    if (*values[PASSWORD] && !*values[USER])
        return fail(error, ERROR_USAGE, "there is a password, but no %s", variables[USER]);
    if (*values[USER] && *values[TOKEN])
        return fail(error, ERROR_USAGE, "there is both a user and a %s; only one can be sent",
                    variables[TOKEN]);
    if (*values[USER]) {
        AUTO_FREE char *pair = alloc_printf("%s:%s", values[USER], values[PASSWORD]);
        AUTO_TEXT struct text encoded = {0};
        text_add_base64(&encoded, pair, strlen(pair));
        VEC_PUSH(&destination->secrets, alloc_string(text_string(&encoded)));
        VEC_PUSH(&destination->headers, alloc_printf("Authorization: Basic %s", encoded.data));
    }
    if (*values[TOKEN])
        VEC_PUSH(&destination->headers, alloc_printf("Authorization: Bearer %s", values[TOKEN]));
    if (*values[TENANT])
        VEC_PUSH(&destination->headers, alloc_printf("X-Scope-OrgID: %s", values[TENANT]));
    return true;
}

bool destination_read(struct destination *destination, char *url, struct error *error)
{
    *destination = (struct destination){0};
    struct text settings[SETTING_COUNT] = {{0}};
    bool read = true;
    for (enum setting setting = 0; read && setting < SETTING_COUNT; setting++)
        read = read_setting(&settings[setting], setting, error);
    read = read && read_url(destination, settings, url, error) &&
           make_headers(destination, settings, error);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        text_free(&settings[setting]);
    return read;
}

void destination_add_redacted(struct text *text, const struct destination *destination,
                              const char *said)
{
    /* One secret may begin inside another. */
    const char *hidden_until = said;
    for (const char *cursor = said; *cursor; cursor++) {
        bool was_hidden = cursor < hidden_until;
        VEC_EACH(&destination->secrets, secret) {
            size_t length = strlen(*secret);
            if (strncmp(cursor, *secret, length) == 0 && cursor + length > hidden_until)
                hidden_until = cursor + length;
        }
        if (cursor >= hidden_until)
            text_add_char(text, *cursor);
        else if (!was_hidden)
            text_add(text, "***");
    }
}

void destination_free(struct destination *destination)
{
    VEC_EACH(&destination->headers, header)
        free(*header);
    VEC_EACH(&destination->secrets, secret)
        free(*secret);
    VEC_FREE(&destination->headers);
    VEC_FREE(&destination->secrets);
    free(destination->url);
    free(destination->query);
}
