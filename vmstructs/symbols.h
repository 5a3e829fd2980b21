/* libjvm's variables and functions that no table leads to. A stripped libjvm lacks them all. */
#pragma once

#define SYMBOL_SAFEPOINT_STATE "_ZN20SafepointSynchronize6_stateE"
#define SYMBOL_SAFEPOINT_COUNTER "_ZN20SafepointSynchronize18_safepoint_counterE"
#define SYMBOL_VM_OPERATION "_ZN8VMThread17_cur_vm_operationE"
#define SYMBOL_VM_THREAD "_ZN8VMThread10_vm_threadE"
#define SYMBOL_NON_JAVA_THREADS "_ZN13NonJavaThread9_the_listE" /* not in JDK 8 */
#define SYMBOL_WATCHER_THREAD "_ZN13WatcherThread15_watcher_threadE"
#define SYMBOL_ASYNC_LOG_THREAD "_ZN14AsyncLogWriter9_instanceE"
#define SYMBOL_STUB_DESCRIPTIONS "_ZN12StubCodeDesc5_listE"
#define SYMBOL_SWEPT_METHODS "_ZN14NMethodSweeper28_total_nof_methods_reclaimedE"
#define SYMBOL_UNLOADING_CYCLE "_ZN9CodeCache16_unloading_cycleE"
#define SYMBOL_ERROR_OBJECT "_ZN7VMError11first_errorE"
#define SYMBOL_ERROR_TID "_ZN7VMError16_first_error_tidE"
#define SYMBOL_OLD_ERROR_TID "_ZN7VMError15first_error_tidE"
#define SYMBOL_HEAP_USED_AT_LAST_GC "_ZN8Universe21_heap_used_at_last_gcE" /* JDK 8 and 11 */
#define SYMBOL_COMPILER_ACTIVITY "_ZN13CompileBroker24_should_compile_new_jobsE"
#define SYMBOL_METASPACE_COMMITTED "_ZN9metaspaceL16g_global_limiterE" /* in words; since 16 */
#define SYMBOL_Z_CRITICAL_COUNT "_ZN12ZJNICritical6_countE" /* negative while ZGC waits */

/* Counts of OutOfMemoryErrors. One error may be counted often, and in the wrong one. */
#define SYMBOLS_OUT_OF_MEMORY_COUNTS                                                               \
    "_ZN10Exceptions37_out_of_memory_error_java_heap_errorsE",                                     \
        "_ZN10Exceptions37_out_of_memory_error_metaspace_errorsE",                                 \
        "_ZN10Exceptions43_out_of_memory_error_class_metaspace_errorsE"

/*
 * The functions that hear of a new TLAB, and of an object outside any. Their first argument is the
 * object's Klass, the second is the object, and the third is the bytes taken. The newest spelling
 * comes first.
 */
#define SYMBOLS_ALLOCATION                                                                         \
    {"_ZN11AllocTracer27send_allocation_in_new_tlabEP5KlassPP12HeapWordImplmmP10JavaThread",       \
     "_ZN11AllocTracer28send_allocation_outside_tlabEP5KlassPP12HeapWordImplmP10JavaThread"},      \
        {"_ZN11AllocTracer27send_allocation_in_new_tlabEP5KlassPP12HeapWordImplmmP6Thread",        \
         "_ZN11AllocTracer28send_allocation_outside_tlabEP5KlassPP12HeapWordImplmP6Thread"},       \
        {"_ZN11AllocTracer27send_allocation_in_new_tlabEP5KlassP8HeapWordmmP6Thread",              \
         "_ZN11AllocTracer28send_allocation_outside_tlabEP5KlassP8HeapWordmP6Thread"},             \
        {"_ZN11AllocTracer33send_allocation_in_new_tlab_eventE11KlassHandleP8HeapWordmmP6Thread",  \
         "_ZN11AllocTracer34send_allocation_outside_tlab_eventE11KlassHandleP8HeapWordmP6Thread"},

/* A bool that says that a collection waits for JNI critical regions. */
#define SYMBOLS_GC_LOCKER_REQUEST                                                                  \
    "_ZN8GCLocker9_needs_gcE", "_ZN8GCLocker22_is_gc_request_pendingE", "_ZN9GC_locker9_needs_gcE"

/* Words in use: for classes, for the rest, and the latter's index in its variable. Up to 24. */
#define SYMBOLS_METASPACE_USED                                                                     \
    {"_ZN9metaspace15RunningCounters19_used_class_counterE",                                       \
     "_ZN9metaspace15RunningCounters22_used_nonclass_counterE", 0},                                \
        {"_ZN14MetaspaceUtils11_used_wordsE", "_ZN14MetaspaceUtils11_used_wordsE", 1},             \
        {"_ZN12MetaspaceAux11_used_wordsE", "_ZN12MetaspaceAux11_used_wordsE", 1},

/*
 * X(name, symbol, size, word): VMError's fields are static variables, or in JDK 8 the words of an
 * object on the failing thread's stack.
 */
#define VM_ERROR_FIELDS(X)                                                                         \
    X(ID, "_ZN7VMError3_idE", 4, 0)                                                                \
    X(MESSAGE, "_ZN7VMError8_messageE", 8, 1)                                                      \
    X(DETAIL, "_ZN7VMError11_detail_msgE", 8, 2)                                                   \
    X(THREAD, "_ZN7VMError7_threadE", 8, 3)                                                        \
    X(PC, "_ZN7VMError3_pcE", 8, 4)                                                                \
    X(SIGNAL_INFO, "_ZN7VMError8_siginfoE", 8, 5)                                                  \
    X(FILE, "_ZN7VMError9_filenameE", 8, 7)                                                        \
    X(LINE, "_ZN7VMError7_linenoE", 4, 8)                                                          \
    X(SIZE, "_ZN7VMError5_sizeE", 8, 11)
