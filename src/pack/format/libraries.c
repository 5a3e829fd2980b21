#include "pack/format/libraries.h"

#include "native/cfi.h"
#include "native/module_symbols.h"
#include "native/symbols/source_map.h"
#include "pack/format/transfer.h"

/* Packs store these numbers. */
enum question_kind {
    ASK_SYMBOL_AT,
    ASK_EXPORT,
    ASK_SYMBOL,
    ASK_POSITIONS,
    ASK_CFI_ENTRY,
};

struct question {
    enum question_kind kind;
    struct module *module;
    uint64_t file_address;
    const char *name;
};

/* A question that has no answer is not stored. */
static bool ask_source(struct module *source, const struct question *question, void *answer)
{
    switch (question->kind) {
    case ASK_SYMBOL_AT:
        return module_symbol_at(source, question->file_address, answer);
    case ASK_EXPORT:
        return module_find_export(source, question->name, answer);
    case ASK_SYMBOL:
        return module_find_symbol(source, question->name, answer);
    case ASK_POSITIONS:
        module_source_positions(source, question->file_address, answer);
        return ((struct source_positions *)answer)->count;
    case ASK_CFI_ENTRY:
        break;
    }
    return cfi_entry_at(source, question->file_address, answer);
}

static void transfer_answer(struct transfer *io, enum question_kind kind, void *answer)
{
    if (kind == ASK_SYMBOL_AT) {
        struct symbol *symbol = answer;
        symbol->name = transfer_bytes(io, symbol->name);
        NUMBER(io, symbol->start);
        NUMBER(io, symbol->size);
    } else if (kind == ASK_POSITIONS) {
        struct source_positions *positions = answer;
        NUMBER(io, positions->function_start);
        BELOW(io, positions->count, NATIVE_INLINE_LIMIT + 1);
        for (size_t i = 0; i < positions->count; i++) {
            STRING(io, positions->items[i].function);
            STRING(io, positions->items[i].file);
            NUMBER(io, positions->items[i].line);
        }
    } else if (kind == ASK_CFI_ENTRY) {
        struct cfi_entry *entry = answer;
        NUMBER(io, entry->start);
        NUMBER(io, entry->end);
        NUMBER(io, entry->address);
        entry->section = transfer_bytes(io, entry->section);
    } else {
        NUMBER(io, *(uint64_t *)answer);
    }
}

static struct span span_of(const void *interned)
{
    return (struct span){interned, intern_size(interned)};
}

static void add_answer(struct libraries *libraries, const void *question, const void *answer,
                       size_t size)
{
    VEC_PUSH(&libraries->questions, question);
    map_put(&libraries->answers, (uintptr_t)question,
            (void *)intern_bytes(&libraries->pool, answer, size));
}

static bool ask(const struct question *question, void *answer, size_t answer_size)
{
    struct libraries *libraries = (struct libraries *)module_stand_in(question->module);
    AUTO_TEXT struct text bytes = {0};
    AUTO_TRANSFER struct transfer writing = {.output = &bytes};
    transfer_number(&writing, question->kind);
    transfer_number(&writing, module_start(question->module));
    if (question->name)
        text_add(&bytes, question->name);
    else
        transfer_number(&writing, question->file_address);
    const void *key = intern_bytes(&libraries->pool, bytes.data, bytes.length);
    struct module *source =
        libraries->source ? modules_at(libraries->source, module_start(question->module)) : NULL;
    if (source && !map_get(&libraries->answers, (uintptr_t)key) &&
        ask_source(source, question, answer) && module_intact(source)) {
        bytes.length = 0;
        transfer_answer(&writing, question->kind, answer);
        add_answer(libraries, key, bytes.data, bytes.length);
    }
    memset(answer, 0, answer_size);
    const void *stored = map_get(&libraries->answers, (uintptr_t)key);
    if (!stored)
        return false;
    AUTO_TRANSFER struct transfer reading = {.input = span_of(stored), .strings = &libraries->pool};
    transfer_answer(&reading, question->kind, answer);
    return !reading.failed;
}

static bool symbol_at(struct module *module, uint64_t file_address, struct symbol *symbol)
{
    return ask(&(struct question){ASK_SYMBOL_AT, module, file_address, NULL}, symbol,
               sizeof *symbol);
}

static bool find_symbol(struct module *module, const char *name, bool exports_only,
                        uint64_t *address)
{
    return ask(&(struct question){exports_only ? ASK_EXPORT : ASK_SYMBOL, module, 0, name}, address,
               sizeof *address);
}

static void source_positions(struct module *module, uint64_t file_address,
                             struct source_positions *positions)
{
    if (module->context->options.debuginfo == DEBUGINFO_NONE ||
        !ask(&(struct question){ASK_POSITIONS, module, file_address, NULL}, positions,
             sizeof *positions))
        positions->count = 0;
}

static bool entry_at(struct module *module, uint64_t file_address, struct cfi_entry *entry)
{
    return ask(&(struct question){ASK_CFI_ENTRY, module, file_address, NULL}, entry, sizeof *entry);
}

const struct stand_in *libraries_stand_in(struct libraries *libraries)
{
    libraries->stand_in = (struct stand_in){symbol_at, find_symbol, source_positions, entry_at};
    return &libraries->stand_in;
}

void libraries_write(const struct libraries *libraries, struct text *part)
{
    struct transfer io = {.output = part};
    VEC_EACH(&libraries->questions, question) {
        transfer_bytes(&io, span_of(*question));
        transfer_bytes(&io, span_of(map_get(&libraries->answers, (uintptr_t)*question)));
    }
}

bool libraries_read(struct libraries *libraries, struct span part)
{
    struct transfer io = {.input = part};
    while (io.input.size && !io.failed) {
        struct span question = transfer_bytes(&io, (struct span){0});
        struct span answer = transfer_bytes(&io, (struct span){0});
        if (!io.failed)
            add_answer(libraries, intern_bytes(&libraries->pool, question.bytes, question.size),
                       answer.bytes, answer.size);
    }
    return !io.failed;
}

void libraries_free(struct libraries *libraries)
{
    intern_free(&libraries->pool);
    VEC_FREE(&libraries->questions);
    map_free(&libraries->answers);
}
