#include "push/http.h"

#include "config.h"

#include <dlfcn.h>
#include <sys/param.h>
#include <sys/socket.h>

#define CONNECT_SECONDS 10L
#define REQUEST_SECONDS 30L

enum {
    LONGEST_ANSWER = 64 << 10,
    WAIT_MS = 1000,
};

/* libcurl's stable interface, declared here so that building needs none of its files. */
enum {
    CURLOPT_TIMEOUT = 13,
    CURLOPT_POSTFIELDSIZE = 60,
    CURLOPT_CONNECTTIMEOUT = 78,
    CURLOPT_NOSIGNAL = 99,
    CURLOPT_WRITEDATA = 10001,
    CURLOPT_URL = 10002,
    CURLOPT_ERRORBUFFER = 10010,
    CURLOPT_POSTFIELDS = 10015,
    CURLOPT_USERAGENT = 10018,
    CURLOPT_HTTPHEADER = 10023,
    CURLOPT_CAINFO = 10065,
    CURLOPT_CAPATH = 10097,
    CURLOPT_WRITEFUNCTION = 20011,
    CURLOPT_OPENSOCKETFUNCTION = 20163,
    CURLINFO_RESPONSE_CODE = 0x200002,
    CURLINFO_RETRY_AFTER = 0x600039,
    CURLE_UNSUPPORTED_PROTOCOL = 1,
    CURLE_URL_MALFORMAT = 3,
    CURLE_OLD_PEER_FAILED_VERIFICATION = 51,
    CURLE_PEER_FAILED_VERIFICATION = 60,
    CURLE_SSL_CACERT_BADFILE = 77,
    CURL_ERROR_SIZE = 256,
    CURL_WAIT_POLLIN = 1,
};

struct curl_waitfd {
    int descriptor;
    short events, revents;
};

struct curl_message {
    int kind;
    void *easy;
    int result;
};

struct curl_address {
    int family, type, protocol;
};

#define CURL_FUNCTIONS(F)                                                                          \
    F(void *, easy_init, void)                                                                     \
    F(int, easy_setopt, void *, int, ...)                                                          \
    F(int, easy_getinfo, void *, int, ...)                                                         \
    F(const char *, easy_strerror, int)                                                            \
    F(void *, slist_append, void *, const char *)                                                  \
    F(void *, multi_init, void)                                                                    \
    F(int, multi_add_handle, void *, void *)                                                       \
    F(int, multi_remove_handle, void *, void *)                                                    \
    F(int, multi_perform, void *, int *)                                                           \
    F(int, multi_wait, void *, struct curl_waitfd *, unsigned, int, int *)                         \
    F(struct curl_message *, multi_info_read, void *, int *)

/* Nothing here is ever released: libcurl would first wait for a name lookup that hangs. */
static struct {
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__); // NOLINT(*-macro-parentheses)
    CURL_FUNCTIONS(DECLARE)
    void *easy, *multi, *headers;
    char cause[CURL_ERROR_SIZE];
} curl;

bool http_load(struct error *error)
{
#ifdef JPNS_STATIC
    return fail(error, ERROR_UNSUPPORTED, "--push needs libcurl, which a static build cannot load");
#else
    void *library = dlopen("libcurl.so.4", RTLD_NOW) ?: dlopen("libcurl-gnutls.so.4", RTLD_NOW);
#define FIND(result, name, ...) &&(curl.name = dlsym(library, "curl_" #name))
    return (library CURL_FUNCTIONS(FIND)) ||
           fail(error, ERROR_UNSUPPORTED,
                "--push needs libcurl.so.4, which cannot be loaded: install libcurl4 (Debian, "
                "Ubuntu) or libcurl (Fedora, RHEL)");
#endif
}

static size_t keep_answer(const char *bytes, size_t size, size_t count, struct text *text)
{
    text_add_bytes(text, bytes, MIN(size * count, LONGEST_ANSWER - text->length));
    return count;
}

/* libcurl's own sockets would pass to the commands that jpns starts. */
static int open_socket(void *context, int purpose, const struct curl_address *address)
{
    (void)context, (void)purpose;
    return socket(address->family, address->type | SOCK_CLOEXEC, address->protocol);
}

/* The curl program reads these variables, and the library does not. */
static void choose_authorities(void)
{
    const char *file = getenv("CURL_CA_BUNDLE") ?: getenv("SSL_CERT_FILE");
    const char *folder = getenv("SSL_CERT_DIR");
    if (file && *file)
        curl.easy_setopt(curl.easy, CURLOPT_CAINFO, file);
    if (folder && *folder)
        curl.easy_setopt(curl.easy, CURLOPT_CAPATH, folder);
}

bool http_open(const struct destination *destination, struct error *error)
{
    if (!(curl.easy = curl.easy_init()) || !(curl.multi = curl.multi_init()))
        return fail(error, ERROR_SYSTEM, "--push: libcurl cannot start");
    curl.headers = curl.slist_append(NULL, "Content-Type: application/octet-stream");
    curl.slist_append(curl.headers, "Expect:");
    VEC_EACH(&destination->headers, header)
        curl.slist_append(curl.headers, *header);
    curl.easy_setopt(curl.easy, CURLOPT_HTTPHEADER, curl.headers);
    curl.easy_setopt(curl.easy, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    curl.easy_setopt(curl.easy, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(curl.easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl.easy_setopt(curl.easy, CURLOPT_TIMEOUT, REQUEST_SECONDS);
    curl.easy_setopt(curl.easy, CURLOPT_ERRORBUFFER, curl.cause);
    curl.easy_setopt(curl.easy, CURLOPT_WRITEFUNCTION, keep_answer);
    curl.easy_setopt(curl.easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    choose_authorities();
    return true;
}

static void describe_failure(struct http_answer *answer, int result)
{
    bool is_untrusted = result == CURLE_PEER_FAILED_VERIFICATION ||
                        result == CURLE_OLD_PEER_FAILED_VERIFICATION ||
                        result == CURLE_SSL_CACERT_BADFILE;
    bool lasts =
        is_untrusted || result == CURLE_UNSUPPORTED_PROTOCOL || result == CURLE_URL_MALFORMAT;
    answer->outcome = lasts ? HTTP_HOPELESS : HTTP_BROKEN;
    answer->code = result;
    answer->text.length = 0;
    text_add(&answer->text, *curl.cause ? curl.cause : curl.easy_strerror(result));
    if (is_untrusted)
        text_add(&answer->text, " (SSL_CERT_FILE names the authorities to trust)");
}

void http_post(const char *url, const struct text *body, int abort, struct http_answer *answer)
{
    *answer = (struct http_answer){.outcome = HTTP_ABORTED};
    curl.cause[0] = '\0';
    curl.easy_setopt(curl.easy, CURLOPT_URL, url);
    curl.easy_setopt(curl.easy, CURLOPT_POSTFIELDSIZE, (long)body->length);
    curl.easy_setopt(curl.easy, CURLOPT_POSTFIELDS, body->data);
    curl.easy_setopt(curl.easy, CURLOPT_WRITEDATA, &answer->text);
    curl.multi_add_handle(curl.multi, curl.easy);
    int count;
    while (curl.multi_perform(curl.multi, &count) == 0 && count) {
        struct curl_waitfd stop = {abort, CURL_WAIT_POLLIN, 0};
        curl.multi_wait(curl.multi, &stop, 1, WAIT_MS, NULL);
        if (stop.revents)
            return;
    }
    const struct curl_message *message = curl.multi_info_read(curl.multi, &count);
    long status = 0;
    int64_t retry_after_s = 0;
    curl.easy_getinfo(curl.easy, CURLINFO_RESPONSE_CODE, &status);
    curl.easy_getinfo(curl.easy, CURLINFO_RETRY_AFTER, &retry_after_s);
    /* The status counts even if the body is then cut short: a retry would send a profile twice. */
    if (status >= 200) {
        answer->outcome = HTTP_ANSWERED;
        answer->code = (int)status;
        answer->retry_after_s = (uint64_t)MAX(retry_after_s, 0);
    } else {
        describe_failure(answer, message ? message->result : -1);
    }
    curl.multi_remove_handle(curl.multi, curl.easy);
}
