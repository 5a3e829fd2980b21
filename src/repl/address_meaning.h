/* What is at an address of the target. */
#pragma once

#include "dump/dump.h"
#include "hotspot/heap/heap.h"

enum address_kind {
    ADDRESS_UNREADABLE,
    ADDRESS_DATA, /* readable, but nothing that jpns knows */
    ADDRESS_STACK,
    ADDRESS_THREAD,
    ADDRESS_LIBRARY,
    ADDRESS_GENERATED_CODE,
    ADDRESS_FREE_CODE,
    ADDRESS_KLASS,
    ADDRESS_METHOD,
    ADDRESS_BYTECODE,
    ADDRESS_POOL,
    ADDRESS_OBJECT,
    ADDRESS_HEAP, /* not the start of an object */
    ADDRESS_FILE,
};

struct address_meaning {
    enum address_kind kind;
    uint64_t address;
    union {
        const struct dump_thread *thread; /* STACK, THREAD */
        struct module *module;            /* LIBRARY */
        const struct blob *blob;          /* GENERATED_CODE */
        const struct klass *klass;        /* KLASS, POOL */
        const struct method *method;      /* METHOD, BYTECODE */
        struct object object;             /* OBJECT */
        const struct mapping *mapping;    /* FILE */
    };
};

/* Bytecodes are recognised only in methods that some stack has led to. */
struct address_meaning identify_address(const struct dump_builder *builder, uint64_t address);

/* A few unescaped words. */
void text_add_meaning(struct text *text, struct inspection *inspection,
                      const struct address_meaning *meaning);

/* Every frame that the code at this address stands for, with what is inlined there; or NULL. */
const struct site *site_of_code(struct inspection *inspection,
                                const struct address_meaning *meaning);
