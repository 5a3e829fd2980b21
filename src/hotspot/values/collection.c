#include "hotspot/values/collection.h"

#include "hotspot/values/collection_layouts.h"

enum {
    COUNTING_LIMIT = 1000 * 1000, /* entries beyond the caller's limit */
    STEP_LIMIT = 64 * 1000 * 1000,
    /* Of superclasses, of wrappers, of a red-black tree, and of tables that replace each other. */
    DEPTH_LIMIT = 64,
    /* The hashes of ConcurrentHashMap's special nodes. */
    HASH_MOVED = -1,
    HASH_TREE = -2,
};

struct reader {
    struct vm *vm;
    const struct collection_layout *layout;
    struct object self; /* seen as the layout's class, whose fields a subclass may hide */
    struct collection *result;
    size_t limit, counting_limit;
    int64_t recorded_size; /* or -1 */
    size_t steps;
    struct map seen; /* nodes */
    struct object null_mask;
    bool null_mask_read;
    bool done;
};

static struct object member(struct reader *reader, struct object holder, const char *name)
{
    struct object value = {0};
    if (holder.klass && !object_member(reader->vm, holder, name, &value))
        reader->result->damaged = true;
    return value;
}

static bool has_field(const struct reader *reader, struct object object, const char *name)
{
    return klass_find_field(reader->vm, object.klass, name) != NULL;
}

/* An int or an AtomicInteger of the collection. -1 if it cannot be read. */
static int64_t own_number(struct reader *reader, const char *name)
{
    int64_t number;
    if (object_integer(reader->vm, reader->self, name, &number) ||
        object_integer(reader->vm, member(reader, reader->self, name), "value", &number))
        return number;
    reader->result->damaged = true;
    return -1;
}

/* Empty for null. */
static struct array references_in(struct reader *reader, struct object object)
{
    struct array array;
    if (object_array(reader->vm, object, &array) && strchr("L[", object.klass->name[1]))
        return array;
    reader->result->damaged |= object.klass != NULL;
    return (struct array){0};
}

static struct object slot(struct reader *reader, const struct array *array, uint64_t index)
{
    struct object object = {0};
    if (index >= array->length ||
        !object_in_slot(reader->vm, array->elements + index * array->element_size, &object))
        reader->result->damaged = true;
    return object;
}

static bool may_go_on(struct reader *reader)
{
    if (++reader->steps > STEP_LIMIT)
        reader->done = reader->result->damaged = true;
    return !reader->done;
}

static bool may_visit(struct reader *reader, struct object node)
{
    if (!node.klass || !may_go_on(reader))
        return false;
    if (map_get(&reader->seen, node.address)) {
        reader->result->damaged = true;
        return false;
    }
    map_put(&reader->seen, node.address, reader);
    return true;
}

static struct object unmasked(struct reader *reader, struct object object)
{
    struct vm *vm = reader->vm;
    const struct collection_layout *layout = reader->layout;
    if (!layout->null_mask || !object.klass)
        return object;
    if (!reader->null_mask_read) {
        /* A search for the other class is slow, and its mask is a plain Object. */
        if (layout->null_mask_class && object.klass->super)
            return object;
        struct klass *klass =
            layout->null_mask_class ? klass_named(vm, layout->null_mask_class) : reader->self.klass;
        struct object mirror;
        if (klass && klass_mirror(vm, klass, &mirror))
            field_object(vm, mirror, klass_find_field(vm, klass, layout->null_mask),
                         &reader->null_mask);
        reader->null_mask_read = true;
    }
    return object.address == reader->null_mask.address ? (struct object){0} : object;
}

static void add_entry(struct reader *reader, struct object item, struct object value)
{
    struct collection *result = reader->result;
    if (!item.klass && reader->layout->has_gaps)
        return;
    if (result->size++ < reader->limit) {
        VEC_PUSH(&result->entries, {unmasked(reader, item), unmasked(reader, value)});
    } else if (reader->recorded_size >= (int64_t)result->size) {
        result->size = (uint64_t)reader->recorded_size;
        reader->done = true;
    } else if (result->size - reader->limit >= reader->counting_limit) {
        reader->done = result->size_is_minimum = true;
    }
}

static void read_fields(struct reader *reader)
{
    const struct collection_layout *layout = reader->layout;
    struct object none = {0};
    add_entry(reader, member(reader, reader->self, layout->item),
              layout->value ? member(reader, reader->self, layout->value) : none);
    struct object second =
        layout->next ? unmasked(reader, member(reader, reader->self, layout->next)) : none;
    if (second.klass)
        add_entry(reader, second, none);
}

static void read_array(struct reader *reader, struct array array)
{
    const struct collection_layout *layout = reader->layout;
    int64_t length = array.length;
    int64_t start = layout->start ? own_number(reader, layout->start) : 0;
    int64_t count = layout->size ? reader->recorded_size : length;
    if (layout->end && length)
        count = (own_number(reader, layout->end) - start + length) % length;
    if (start < 0 || count < 0 || count > length) {
        reader->result->damaged = true;
        return;
    }
    if (!layout->has_gaps)
        reader->recorded_size = count;
    for (int64_t i = 0; i < count && may_go_on(reader); i++)
        add_entry(reader, slot(reader, &array, (uint64_t)((start + i) % length)),
                  (struct object){0});
}

static void read_pairs(struct reader *reader, struct array array)
{
    for (uint64_t i = 0; i + 1 < array.length && may_go_on(reader); i += 2) {
        struct object key = slot(reader, &array, i);
        if (key.klass)
            add_entry(reader, key, slot(reader, &array, i + 1));
    }
}

static void read_enum_map(struct reader *reader, struct array keys)
{
    struct array values =
        references_in(reader, member(reader, reader->self, reader->layout->value));
    for (uint64_t i = 0; i < values.length && may_go_on(reader); i++) {
        struct object value = slot(reader, &values, i);
        if (value.klass)
            add_entry(reader, slot(reader, &keys, i), value);
    }
}

/* The bits are one long, or an array of them. */
static void read_enum_set(struct reader *reader, struct array universe)
{
    struct vm *vm = reader->vm;
    const struct field *field = klass_find_field(vm, reader->self.klass, reader->layout->value);
    struct peek peek = {vm->target, .failed = !field};
    struct array words = {.elements = field ? reader->self.address + field->offset : 0};
    if (field && *field->signature == '[')
        peek.failed = !object_array(vm, member(reader, reader->self, field->name), &words);
    for (uint64_t i = 0; i < universe.length && may_go_on(reader); i++)
        if (peek_word(&peek, words.elements + i / 64 * 8) >> i % 64 & 1)
            add_entry(reader, slot(reader, &universe, i), (struct object){0});
    reader->result->damaged |= peek.failed;
}

static void add_node(struct reader *reader, struct object node)
{
    const struct collection_layout *layout = reader->layout;
    struct object item = member(reader, node, layout->item);
    struct object value = {0};
    /* A skip list's nodes have had both names. */
    if (layout->value)
        value =
            member(reader, node, has_field(reader, node, layout->value) ? layout->value : "value");
    /* A transfer queue also holds its waiting takers, and marks what was taken by the node itself.
     */
    int64_t is_data;
    bool is_absent = item.address == node.address ||
                     (object_integer(reader->vm, node, "isData", &is_data) && !is_data);
    /* A concurrent map marks a removed entry by its value. */
    bool is_removed = layout->is_map && layout->has_gaps && !layout->null_mask && !value.klass;
    if (!is_absent && !is_removed)
        add_entry(reader, item, value);
}

static void add_nodes_from(struct reader *reader, struct object node)
{
    for (; may_visit(reader, node); node = member(reader, node, reader->layout->next))
        add_node(reader, node);
}

static void read_chain(struct reader *reader, struct object node)
{
    const char *previous = reader->layout->previous;
    /* A skip list begins with an index, which leads to the chain. */
    if (has_field(reader, node, "node"))
        node = member(reader, node, "node");
    while (previous && may_visit(reader, node) && member(reader, node, previous).klass)
        node = member(reader, node, previous);
    map_free(&reader->seen);
    add_nodes_from(reader, node);
}

/* While a ConcurrentHashMap grows, a bin that has moved is two bins of the next table. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEPTH_LIMIT */
static void read_bin(struct reader *reader, const struct array *bins, uint64_t index, int depth)
{
    struct object node = slot(reader, bins, index);
    int64_t hash = 0;
    if (!node.klass || !may_go_on(reader))
        return;
    if (strstr(node.klass->name, ".ConcurrentHashMap$"))
        object_integer(reader->vm, node, "hash", &hash);
    if (hash != HASH_MOVED) {
        add_nodes_from(reader, hash == HASH_TREE ? member(reader, node, "first") : node);
    } else if (depth < DEPTH_LIMIT) {
        struct array larger = references_in(reader, member(reader, node, "nextTable"));
        read_bin(reader, &larger, index, depth + 1);
        read_bin(reader, &larger, index + bins->length, depth + 1);
    } else {
        reader->done = reader->result->damaged = true;
    }
}

static void read_bins(struct reader *reader, struct array bins)
{
    for (uint64_t i = 0; i < bins.length && may_go_on(reader); i++)
        read_bin(reader, &bins, i, 0);
}

static void read_tree(struct reader *reader, struct object node)
{
    struct object path[DEPTH_LIMIT];
    size_t depth = 0;
    while (!reader->done) {
        for (; depth < DEPTH_LIMIT && may_visit(reader, node); node = member(reader, node, "left"))
            path[depth++] = node;
        reader->result->damaged |= depth == DEPTH_LIMIT;
        if (!depth)
            return;
        add_node(reader, path[--depth]);
        node = member(reader, path[depth], "right");
    }
}

static void read_contents(struct reader *reader)
{
    const struct collection_layout *layout = reader->layout;
    struct object root =
        layout->root ? member(reader, reader->self, layout->root) : (struct object){0};
    reader->recorded_size = layout->size ? own_number(reader, layout->size) : -1;
    switch (layout->shape) {
    case SHAPE_FIELDS:
        read_fields(reader);
        break;
    case SHAPE_ARRAY:
        read_array(reader, references_in(reader, root));
        break;
    case SHAPE_PAIRS:
        read_pairs(reader, references_in(reader, root));
        break;
    case SHAPE_ENUM_MAP:
        read_enum_map(reader, references_in(reader, root));
        break;
    case SHAPE_ENUM_SET:
        read_enum_set(reader, references_in(reader, root));
        break;
    case SHAPE_CHAIN:
        read_chain(reader, root);
        break;
    case SHAPE_BINS:
        read_bins(reader, references_in(reader, root));
        break;
    case SHAPE_TREE:
        read_tree(reader, root);
        break;
    default:
        break;
    }
}

/* Also gives the object the class that the layout is for. */
static const struct collection_layout *find_layout(struct vm *vm, struct object *object)
{
    for (int depth = 0; object->klass && depth < DEPTH_LIMIT; depth++) {
        const struct collection_layout *layout = collection_layout_of(object->klass->name);
        if (layout && (!layout->root || klass_find_field(vm, object->klass, layout->root)))
            return layout;
        object->klass = klass_super(vm, object->klass);
    }
    return NULL;
}

static bool read_collection(struct vm *vm, struct object object, size_t limit,
                            size_t counting_limit, struct collection *collection)
{
    *collection = (struct collection){0};
    enum collection_shape view = SHAPE_WRAPPER;
    const struct collection_layout *layout = find_layout(vm, &object);
    for (int depth = 0; layout && layout->shape >= SHAPE_WRAPPER; depth++) {
        int64_t reversed;
        if (depth == DEPTH_LIMIT ||
            (object_integer(vm, object, "reversed", &reversed) && reversed) ||
            !object_member(vm, object, layout->root, &object))
            return false;
        view = layout->shape == SHAPE_WRAPPER ? view : layout->shape;
        layout = find_layout(vm, &object);
    }
    if (!layout)
        return false;
    struct reader reader = {vm,         layout,         object,
                            collection, .limit = limit, .counting_limit = counting_limit};
    read_contents(&reader);
    map_free(&reader.seen);
    collection->is_map = layout->is_map && view == SHAPE_WRAPPER;
    if (view != SHAPE_WRAPPER)
        VEC_EACH(&collection->entries, entry)
            *entry =
                (struct collection_entry){.item = view == SHAPE_KEYS ? entry->item : entry->value};
    return true;
}

bool collection_read(struct vm *vm, struct object object, size_t limit,
                     struct collection *collection)
{
    return read_collection(vm, object, limit, COUNTING_LIMIT, collection);
}

bool collection_read_first(struct vm *vm, struct object object, size_t limit,
                           struct collection *collection)
{
    return read_collection(vm, object, limit, 0, collection);
}

void collection_free(struct collection *collection)
{
    VEC_FREE(&collection->entries);
}
