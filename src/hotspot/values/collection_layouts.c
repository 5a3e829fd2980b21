#include "hotspot/values/collection_layouts.h"

#include <string.h>

#include "base/alloc.h"

#define ARRAY(array, count) .shape = SHAPE_ARRAY, .root = (array), .size = (count)
#define CHAIN(first, count)                                                                        \
    .shape = SHAPE_CHAIN, .root = (first), .size = (count), .item = "item", .next = "next"
#define BINS(count, key, content)                                                                  \
    .shape = SHAPE_BINS, .root = "table", .size = (count), .item = (key), .value = (content),      \
    .next = "next", .is_map = true
#define PAIRS .shape = SHAPE_PAIRS, .root = "table", .size = "size", .is_map = true
#define ONE_OR_TWO                                                                                 \
    .shape = SHAPE_FIELDS, .item = "e0", .next = "e1", .null_mask = "EMPTY",                       \
    .null_mask_class = "java.util.ImmutableCollections"
#define AROUND(kind, inner) .shape = (kind), .root = (inner)

static const struct collection_layout layouts[] = {
    {"ArrayList", ARRAY("elementData", "size")},
    {"Vector", ARRAY("elementData", "elementCount")},
    {"Arrays$ArrayList", ARRAY("a", NULL)},
    {"PriorityQueue", ARRAY("queue", "size")},
    {"ArrayDeque", ARRAY("elements", NULL), .start = "head", .end = "tail"},
    {"ImmutableCollections$ListN", ARRAY("elements", NULL)},
    {"ImmutableCollections$SetN", ARRAY("elements", NULL), .has_gaps = true},
    {"concurrent.CopyOnWriteArrayList", ARRAY("array", NULL)},
    {"concurrent.PriorityBlockingQueue", ARRAY("queue", "size")},
    {"concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue", ARRAY("queue", "size")},
    {"concurrent.ArrayBlockingQueue", ARRAY("items", "count"), .start = "takeIndex"},
    {"concurrent.atomic.AtomicReferenceArray", ARRAY("array", NULL)},

    {"LinkedList", CHAIN("first", "size")},
    {"concurrent.LinkedBlockingQueue", CHAIN("head", "count"), .has_gaps = true},
    {"concurrent.LinkedBlockingDeque", CHAIN("first", "count"), .has_gaps = true},
    {"concurrent.ConcurrentLinkedQueue", CHAIN("head", NULL), .has_gaps = true},
    {"concurrent.ConcurrentLinkedDeque", CHAIN("head", NULL), .previous = "prev", .has_gaps = true},
    {"concurrent.LinkedTransferQueue", CHAIN("head", NULL), .has_gaps = true},
    {"LinkedHashMap", SHAPE_CHAIN, .root = "head", .size = "size", "key", "value", "after",
     .is_map = true},
    {"concurrent.ConcurrentSkipListMap", SHAPE_CHAIN, .root = "head", NULL, "key", "val", "next",
     .is_map = true, .has_gaps = true},

    {"HashMap", BINS("size", "key", "value")},
    {"Hashtable", BINS("count", "key", "value")},
    {"WeakHashMap", BINS("size", "referent", "value"), .null_mask = "NULL_KEY", .has_gaps = true},
    {"concurrent.ConcurrentHashMap", BINS(NULL, "key", "val"), .has_gaps = true},
    {"TreeMap", SHAPE_TREE, .root = "root", .size = "size", "key", "value", .is_map = true},
    {"IdentityHashMap", PAIRS, .null_mask = "NULL_KEY"},
    {"ImmutableCollections$MapN", PAIRS},
    {"EnumMap", SHAPE_ENUM_MAP, .root = "keyUniverse", .value = "vals", .null_mask = "NULL",
     .is_map = true},
    {"RegularEnumSet", SHAPE_ENUM_SET, .root = "universe", .value = "elements"},
    {"JumboEnumSet", SHAPE_ENUM_SET, .root = "universe", .value = "elements"},

    {"Collections$EmptyList", .shape = SHAPE_EMPTY},
    {"Collections$EmptySet", .shape = SHAPE_EMPTY},
    {"Collections$EmptyMap", SHAPE_EMPTY, .is_map = true},
    {"concurrent.SynchronousQueue", .shape = SHAPE_EMPTY},
    {"Collections$SingletonList", SHAPE_FIELDS, .item = "element"},
    {"Collections$SingletonSet", SHAPE_FIELDS, .item = "element"},
    {"Collections$SingletonMap", SHAPE_FIELDS, .item = "k", .value = "v", .is_map = true},
    {"ImmutableCollections$Map1", SHAPE_FIELDS, .item = "k0", .value = "v0", .is_map = true},
    {"ImmutableCollections$List12", ONE_OR_TWO},
    {"ImmutableCollections$Set12", ONE_OR_TWO},

    {"Collections$UnmodifiableCollection", AROUND(SHAPE_WRAPPER, "c")},
    {"Collections$SynchronizedCollection", AROUND(SHAPE_WRAPPER, "c")},
    {"Collections$CheckedCollection", AROUND(SHAPE_WRAPPER, "c")},
    {"Collections$UnmodifiableMap", AROUND(SHAPE_WRAPPER, "m")},
    {"Collections$SynchronizedMap", AROUND(SHAPE_WRAPPER, "m")},
    {"Collections$CheckedMap", AROUND(SHAPE_WRAPPER, "m")},
    {"Collections$AsLIFOQueue", AROUND(SHAPE_WRAPPER, "q")},
    {"Properties", AROUND(SHAPE_WRAPPER, "map")},
    {"concurrent.CopyOnWriteArraySet", AROUND(SHAPE_WRAPPER, "al")},
    {"concurrent.DelayQueue", AROUND(SHAPE_WRAPPER, "q")},
    {"HashSet", AROUND(SHAPE_KEYS, "map")},
    {"TreeSet", AROUND(SHAPE_KEYS, "m")},
    {"Collections$SetFromMap", AROUND(SHAPE_KEYS, "m")},
    {"HashMap$KeySet", AROUND(SHAPE_KEYS, "this$0")},
    {"LinkedHashMap$LinkedKeySet", AROUND(SHAPE_KEYS, "this$0")},
    {"TreeMap$KeySet", AROUND(SHAPE_KEYS, "m")},
    {"concurrent.ConcurrentHashMap$KeySetView", AROUND(SHAPE_KEYS, "map")},
    {"concurrent.ConcurrentSkipListSet", AROUND(SHAPE_KEYS, "m")},
    {"HashMap$Values", AROUND(SHAPE_VALUES, "this$0")},
    {"LinkedHashMap$LinkedValues", AROUND(SHAPE_VALUES, "this$0")},
    {"TreeMap$Values", AROUND(SHAPE_VALUES, "this$0")},
    {"concurrent.ConcurrentHashMap$ValuesView", AROUND(SHAPE_VALUES, "map")},
};

const struct collection_layout *collection_layout_of(const char *class_name)
{
    static const char package[] = "java.util.";
    if (strncmp(class_name, package, strlen(package)) != 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (strcmp(class_name + strlen(package), layouts[i].class_name) == 0)
            return &layouts[i];
    return NULL;
}
