/* The rows that say where each collector keeps its objects, and how much memory is in use. */
#pragma once

/* clang-format off */
/* Serial, CMS's young generation and Epsilon have ContiguousSpaces; Parallel has MutableSpaces. */
#define VM_SCHEMA_GENERATIONS(X) \
    X(contiguous_bottom, FIELD, OPTIONAL, "ContiguousSpace::_bottom|Space::_bottom") \
    X(contiguous_top, FIELD, OPTIONAL, "ContiguousSpace::_top") \
    X(mutable_bottom, FIELD, OPTIONAL, "MutableSpace::_bottom|ImmutableSpace::_bottom") \
    X(mutable_top, FIELD, OPTIONAL, "MutableSpace::_top") \
    X(serial_young, FIELD, OPTIONAL, \
      "SerialHeap::_young_gen|GenCollectedHeap::_young_gen|GenCollectedHeap::_gens") \
    X(serial_old, FIELD, OPTIONAL, "SerialHeap::_old_gen|GenCollectedHeap::_old_gen") \
    X(serial_eden, FIELD, OPTIONAL, "DefNewGeneration::_eden_space") \
    X(serial_from, FIELD, OPTIONAL, "DefNewGeneration::_from_space") \
    X(serial_to, FIELD, OPTIONAL, "DefNewGeneration::_to_space") \
    X(serial_old_space, FIELD, OPTIONAL, \
      "TenuredGeneration::_the_space|OneContigSpaceCardGeneration::_the_space") \
    X(generation_reserved, FIELD, OPTIONAL, "Generation::_reserved") \
    X(parallel_young, FIELD, OPTIONAL, "ParallelScavengeHeap::_young_gen") \
    X(parallel_old, FIELD, OPTIONAL, "ParallelScavengeHeap::_old_gen") \
    X(parallel_eden, FIELD, OPTIONAL, "PSYoungGen::_eden_space") \
    X(parallel_from, FIELD, OPTIONAL, "PSYoungGen::_from_space") \
    X(parallel_to, FIELD, OPTIONAL, "PSYoungGen::_to_space") \
    X(parallel_old_space, FIELD, OPTIONAL, "PSOldGen::_object_space") \
    X(parallel_old_limit, FIELD, OPTIONAL, "PSOldGen::_max_gen_size") \
    X(epsilon_space, FIELD, OPTIONAL, "EpsilonHeap::_space")

#define VM_SCHEMA_REGIONS(X) \
    X(g1_allocator, FIELD, OPTIONAL, "G1CollectedHeap::_allocator") \
    X(g1_used, FIELD, OPTIONAL, \
      "G1CollectedHeap::_summary_bytes_used|G1Allocator::_summary_bytes_used") \
    X(g1_manager, FIELD, OPTIONAL, "G1CollectedHeap::_hrm") \
    X(g1_table, FIELD, OPTIONAL, "G1HeapRegionManager::_regions|HeapRegionManager::_regions") \
    X(g1_table_base, FIELD, OPTIONAL, "G1HeapRegionTable::_base") \
    X(g1_table_length, FIELD, OPTIONAL, "G1HeapRegionTable::_length") \
    X(g1_region_bottom, FIELD, OPTIONAL, \
      "G1HeapRegion::_bottom|HeapRegion::_bottom|Space::_bottom") \
    X(g1_region_top, FIELD, OPTIONAL, "G1HeapRegion::_top|HeapRegion::_top|" \
      "G1ContiguousSpace::_top|G1OffsetTableContigSpace::_top") \
    X(g1_region_type, FIELD, OPTIONAL, "G1HeapRegion::_type|HeapRegion::_type") \
    X(g1_eden_tag, CONSTANT, OPTIONAL, "G1HeapRegionType::EdenTag|HeapRegionType::EdenTag") \
    X(g1_survivor_tag, CONSTANT, OPTIONAL, "G1HeapRegionType::SurvTag|HeapRegionType::SurvTag") \
    X(g1_humongous_mask, CONSTANT, OPTIONAL, \
      "G1HeapRegionType::HumongousMask|HeapRegionType::HumongousMask") \
    X(g1_continues_tag, CONSTANT, OPTIONAL, \
      "G1HeapRegionType::ContinuesHumongousTag|HeapRegionType::ContinuesHumongousTag") \
    X(shenandoah_region_count, FIELD, OPTIONAL, "ShenandoahHeap::_num_regions") \
    X(shenandoah_region_bottom, FIELD, OPTIONAL, "ShenandoahHeapRegion::_bottom") \
    X(shenandoah_region_top, FIELD, OPTIONAL, "ShenandoahHeapRegion::_top") \
    X(shenandoah_continues_state, CONSTANT, OPTIONAL, "ShenandoahHeapRegion::_humongous_cont") \
    X(shenandoah_trash_state, CONSTANT, OPTIONAL, "ShenandoahHeapRegion::_trash") \
    X(shenandoah_used_holder, FIELD, OPTIONAL, \
      "ShenandoahHeap::_free_set|ShenandoahHeap::_global_generation") \
    X(shenandoah_used, FIELD, OPTIONAL, \
      "ShenandoahFreeSet::_total_global_used|ShenandoahGeneration::_used|ShenandoahHeap::_used") \
    X(z_partitions, FIELD, OPTIONAL, "ZPageAllocator::_partitions") \
    X(z_partition_count, FIELD, OPTIONAL, "ZNUMA::_count") \
    X(z_partition_first, FIELD, OPTIONAL, "ZPerNUMAZPartition::_addr") \
    X(z_partition_used, FIELD, OPTIONAL, "ZPartition::_used")

#define VM_SCHEMA_OBJECTS(X) \
    X(first_loader_data, FIELD, OPTIONAL, "ClassLoaderDataGraph::_head") \
    X(loader_data_next, FIELD, OPTIONAL, "ClassLoaderData::_next") \
    X(loader_data_klasses, FIELD, OPTIONAL, "ClassLoaderData::_klasses") \
    X(klass_next_of_loader, FIELD, OPTIONAL, "Klass::_next_link") \
    X(klass_array, FIELD, OPTIONAL, "InstanceKlass::_array_klasses") \
    X(array_klass_higher, FIELD, OPTIONAL, "ArrayKlass::_higher_dimension") \
    X(mirror_size_offset, FIELD, OPTIONAL, "java_lang_Class::_oop_size_offset") \
    X(tlab_top, FIELD, OPTIONAL, "ThreadLocalAllocBuffer::_top") \
    X(tlab_desired_size, FIELD, OPTIONAL, "ThreadLocalAllocBuffer::_desired_size") \
    X(tlab_filler_reserve, FIELD, OPTIONAL, "CollectedHeap::_lab_alignment_reserve") \
    X(tlab_prefetch_reserve, FIELD, OPTIONAL, \
      "ThreadLocalAllocBuffer::_reserve_for_allocation_prefetch|" \
      "Abstract_VM_Version::_reserve_for_allocation_prefetch")

#define VM_SCHEMA_VITALS(X) \
    X(perf_prologue, FIELD, OPTIONAL, "PerfMemory::_prologue") \
    X(code_heap_size, TYPE, OPTIONAL, "CodeHeap") \
    X(thread_exception_pc, FIELD, OPTIONAL, "JavaThread::_exception_pc") \
    X(thread_method_handle_return, FIELD, OPTIONAL, "JavaThread::_is_method_handle_return") \
    X(compiler_thread_env, FIELD, OPTIONAL, "CompilerThread::_env") \
    X(compiler_env_task, FIELD, OPTIONAL, "ciEnv::_task") \
    X(compile_task_id, FIELD, OPTIONAL, "CompileTask::_compile_id") \
    X(compile_task_method, FIELD, OPTIONAL, "CompileTask::_method") \
    X(compile_task_tier, FIELD, OPTIONAL, "CompileTask::_comp_level") \
    X(compile_task_osr_bci, FIELD, OPTIONAL, "CompileTask::_osr_bci")

#define VM_SCHEMA_MEMORY(X) \
    VM_SCHEMA_GENERATIONS(X) VM_SCHEMA_REGIONS(X) VM_SCHEMA_OBJECTS(X) VM_SCHEMA_VITALS(X)
/* clang-format on */

enum {
    Z_PARTITION_STRIDE = 4096, /* between the values that ZGC keeps for each NUMA node */
};

/* CompileBroker's CompilerActivity. */
enum {
    COMPILERS_STOPPED = 0,
    COMPILERS_RUN = 1,
    COMPILERS_SHUT_DOWN = 2,
};
