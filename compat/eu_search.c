/*
 * The archives of elfutils 0.192, which Debian 13 has, call these wrappers of <search.h> but do not
 * hold them. A static build links this file last, so the real ones win wherever they exist.
 * A tree begins with its root. The lock that may follow is needless: no two threads share a file.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <search.h>
#include <stddef.h>

typedef int comparer(const void *, const void *);
typedef void *tree_search(const void *key, void **root, comparer *compare);
typedef void tree_release(void **root, void (*free_node)(void *));

__attribute__((weak)) tree_search eu_tsearch, eu_tfind, eu_tdelete;
__attribute__((weak)) tree_release eu_tdestroy, eu_search_tree_fini;
__attribute__((weak)) void eu_search_tree_init(void **root);

void *eu_tsearch(const void *key, void **root, comparer *compare)
{
    return tsearch(key, root, compare);
}

void *eu_tfind(const void *key, void **root, comparer *compare)
{
    return tfind(key, root, compare);
}

void *eu_tdelete(const void *key, void **root, comparer *compare)
{
    return tdelete(key, root, compare);
}

void eu_tdestroy(void **root, void (*free_node)(void *))
{
    tdestroy(*root, free_node);
}

void eu_search_tree_init(void **root)
{
    *root = NULL;
}

void eu_search_tree_fini(void **root, void (*free_node)(void *))
{
    tdestroy(*root, free_node);
}
