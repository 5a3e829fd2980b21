/*
 * Everything that jpns takes from the tables: X(member, FIELD|TYPE|CONSTANT, need, names).
 * Names are tried in order, separated by "|". A missing REQUIRED entry is reported to the user;
 * whatever reads an absent entry fails, and the rest keeps working.
 */
#pragma once

/* clang-format off */
#define VM_KNOWN_CLASS(name) \
    "vmClasses::_klasses[static_cast<int>(vmClassID::" name "_klass_knum)]|" \
    "SystemDictionary::_well_known_klasses[SystemDictionary::" name "_klass_knum]"

#define VM_SCHEMA_GENERAL(X) \
    X(vm_release, FIELD, OPTIONAL, "Abstract_VM_Version::_s_vm_release") \
    X(vm_info, FIELD, OPTIONAL, "Abstract_VM_Version::_s_internal_vm_info_string") \
    X(vm_major_version, FIELD, REQUIRED, "Abstract_VM_Version::_vm_major_version") \
    X(flags, FIELD, REQUIRED, "JVMFlag::flags|Flag::flags") \
    X(flag_count, FIELD, REQUIRED, "JVMFlag::numFlags|Flag::numFlags") \
    X(flag_size, TYPE, REQUIRED, "JVMFlag|Flag") \
    X(flag_name, FIELD, REQUIRED, "JVMFlag::_name|Flag::_name") \
    X(flag_address, FIELD, REQUIRED, "JVMFlag::_addr|Flag::_addr") \
    X(flag_type, FIELD, OPTIONAL, "JVMFlag::_type|Flag::_type") \
    X(flag_origin, FIELD, OPTIONAL, "JVMFlag::_flags|Flag::_flags") \
    X(java_command, FIELD, OPTIONAL, "Arguments::_java_command") \
    X(growable_array_length, FIELD, REQUIRED, "GrowableArrayBase::_len|GenericGrowableArray::_len") \
    X(growable_array_data, FIELD, REQUIRED, "GrowableArray<int>::_data") \
    X(symbol_length, FIELD, REQUIRED, "Symbol::_length") \
    X(symbol_body, FIELD, REQUIRED, "Symbol::_body") \
    X(vm_symbols, FIELD, OPTIONAL, "Symbol::_vm_symbols[0]|vmSymbols::_symbols[0]")

#define VM_SCHEMA_THREADS(X) \
    X(thread_count, FIELD, REQUIRED, "Threads::_number_of_threads") \
    X(thread_list, FIELD, REQUIRED, "ThreadsSMRSupport::_java_thread_list|Threads::_thread_list") \
    X(thread_list_length, FIELD, OPTIONAL, "ThreadsList::_length") \
    X(thread_list_threads, FIELD, OPTIONAL, "ThreadsList::_threads") \
    X(thread_next, FIELD, OPTIONAL, "JavaThread::_next") \
    X(thread_size, TYPE, OPTIONAL, "Thread") \
    X(java_thread_size, TYPE, REQUIRED, "JavaThread") \
    X(thread_os_thread, FIELD, REQUIRED, "Thread::_osthread|JavaThread::_osthread") \
    X(thread_tlab, FIELD, OPTIONAL, "Thread::_tlab") \
    X(thread_allocated_bytes, FIELD, OPTIONAL, "Thread::_allocated_bytes") \
    X(tlab_start, FIELD, OPTIONAL, "ThreadLocalAllocBuffer::_start") \
    X(thread_stack_base, FIELD, REQUIRED, "JavaThread::_stack_base|Thread::_stack_base") \
    X(thread_stack_size, FIELD, REQUIRED, "JavaThread::_stack_size|Thread::_stack_size") \
    X(thread_object, FIELD, REQUIRED, "JavaThread::_threadObj") \
    X(thread_virtual_thread, FIELD, OPTIONAL, "JavaThread::_vthread") \
    X(thread_state, FIELD, REQUIRED, "JavaThread::_thread_state") \
    X(thread_anchor, FIELD, REQUIRED, "JavaThread::_anchor") \
    X(thread_saved_exception_pc, FIELD, OPTIONAL, "JavaThread::_saved_exception_pc") \
    X(state_uninitialized, CONSTANT, OPTIONAL, "_thread_uninitialized") \
    X(state_new, CONSTANT, OPTIONAL, "_thread_new") \
    X(state_new_trans, CONSTANT, OPTIONAL, "_thread_new_trans") \
    X(state_in_native, CONSTANT, OPTIONAL, "_thread_in_native") \
    X(state_in_native_trans, CONSTANT, OPTIONAL, "_thread_in_native_trans") \
    X(state_in_vm, CONSTANT, OPTIONAL, "_thread_in_vm") \
    X(state_in_vm_trans, CONSTANT, OPTIONAL, "_thread_in_vm_trans") \
    X(state_in_java, CONSTANT, OPTIONAL, "_thread_in_Java") \
    X(state_in_java_trans, CONSTANT, OPTIONAL, "_thread_in_Java_trans") \
    X(state_blocked, CONSTANT, OPTIONAL, "_thread_blocked") \
    X(state_blocked_trans, CONSTANT, OPTIONAL, "_thread_blocked_trans") \
    X(named_thread_name, FIELD, OPTIONAL, "NamedThread::_name") \
    X(os_thread_id, FIELD, REQUIRED, "OSThread::_thread_id") \
    X(anchor_sp, FIELD, REQUIRED, "JavaFrameAnchor::_last_Java_sp") \
    X(anchor_pc, FIELD, REQUIRED, "JavaFrameAnchor::_last_Java_pc") \
    X(anchor_fp, FIELD, REQUIRED, "JavaFrameAnchor::_last_Java_fp") \
    X(call_wrapper_anchor, FIELD, REQUIRED, "JavaCallWrapper::_anchor")

#define VM_SCHEMA_CODE(X) \
    X(code_heaps, FIELD, OPTIONAL, "CodeCache::_heaps") \
    X(code_heap, FIELD, OPTIONAL, "CodeCache::_heap") \
    X(code_heap_memory, FIELD, REQUIRED, "CodeHeap::_memory") \
    X(code_heap_segment_map, FIELD, REQUIRED, "CodeHeap::_segmap") \
    X(code_heap_segment_shift, FIELD, REQUIRED, "CodeHeap::_log2_segment_size") \
    X(space_low, FIELD, REQUIRED, "VirtualSpace::_low") \
    X(space_limit, FIELD, REQUIRED, "VirtualSpace::_high_boundary") \
    X(heap_block_size, TYPE, REQUIRED, "HeapBlock") \
    X(heap_block_length, FIELD, OPTIONAL, "HeapBlock::Header::_length") \
    X(heap_block_used, FIELD, REQUIRED, "HeapBlock::Header::_used") \
    X(blob_name, FIELD, REQUIRED, "CodeBlob::_name") \
    X(blob_size, FIELD, REQUIRED, "CodeBlob::_size") \
    X(blob_kind, FIELD, OPTIONAL, "CodeBlob::_kind") \
    X(kind_adapter, CONSTANT, OPTIONAL, "CodeBlobKind::Adapter") \
    X(kind_handle_adapter, CONSTANT, OPTIONAL, "CodeBlobKind::MHAdapter") \
    X(kind_vtable, CONSTANT, OPTIONAL, "CodeBlobKind::Vtable") \
    X(kind_safepoint, CONSTANT, OPTIONAL, "CodeBlobKind::Safepoint") \
    X(kind_deoptimisation, CONSTANT, OPTIONAL, "CodeBlobKind::Deoptimization") \
    X(kind_uncommon_trap, CONSTANT, OPTIONAL, "CodeBlobKind::UncommonTrap") \
    X(kind_exception, CONSTANT, OPTIONAL, "CodeBlobKind::Exception") \
    X(kind_upcall, CONSTANT, OPTIONAL, "CodeBlobKind::Upcall") \
    X(blob_header_size, FIELD, OPTIONAL, "CodeBlob::_header_size") \
    X(blob_frame_size, FIELD, REQUIRED, "CodeBlob::_frame_size") \
    X(blob_oop_maps, FIELD, OPTIONAL, "CodeBlob::_oop_maps") \
    X(upcall_frame_data, FIELD, OPTIONAL, "UpcallStub::_frame_data_offset") \
    X(nmethod_method, FIELD, REQUIRED, "nmethod::_method|CompiledMethod::_method") \
    X(nmethod_compile_id, FIELD, REQUIRED, "nmethod::_compile_id") \
    X(nmethod_tier, FIELD, REQUIRED, "nmethod::_comp_level") \
    X(nmethod_entry_bci, FIELD, REQUIRED, "nmethod::_entry_bci") \
    X(nmethod_original_pc, FIELD, REQUIRED, "nmethod::_orig_pc_offset") \
    X(pc_desc_size, TYPE, REQUIRED, "PcDesc") \
    X(pc_desc_pc, FIELD, REQUIRED, "PcDesc::_pc_offset") \
    X(pc_desc_scope, FIELD, REQUIRED, "PcDesc::_scope_decode_offset") \
    X(pc_desc_objects, FIELD, REQUIRED, "PcDesc::_obj_decode_offset") \
    X(location_narrow_oop, CONSTANT, OPTIONAL, "Location::narrowoop") \
    X(call_stub_return, FIELD, REQUIRED, "StubRoutines::_call_stub_return_address") \
    X(interpreter_code, FIELD, REQUIRED, "AbstractInterpreter::_code") \
    X(stub_queue_buffer, FIELD, REQUIRED, "StubQueue::_stub_buffer") \
    X(stub_queue_end, FIELD, REQUIRED, "StubQueue::_queue_end") \
    X(codelet_size, FIELD, REQUIRED, "InterpreterCodelet::_size") \
    X(codelet_description, FIELD, REQUIRED, "InterpreterCodelet::_description")

#define VM_SCHEMA_METHODS(X) \
    X(method_const, FIELD, REQUIRED, "Method::_constMethod") \
    X(method_access_flags, FIELD, REQUIRED, "Method::_access_flags") \
    X(method_code, FIELD, OPTIONAL, "Method::_code") \
    X(method_flags, FIELD, OPTIONAL, "Method::_flags") \
    X(method_hidden_flag, CONSTANT, OPTIONAL, "Method::_hidden") \
    X(const_method_size, TYPE, REQUIRED, "ConstMethod") \
    X(const_method_words, FIELD, OPTIONAL, "ConstMethod::_constMethod_size") \
    X(const_method_pool, FIELD, REQUIRED, "ConstMethod::_constants") \
    X(const_method_flags, FIELD, REQUIRED, "ConstMethod::_flags._flags|ConstMethod::_flags") \
    X(const_method_code_size, FIELD, REQUIRED, "ConstMethod::_code_size") \
    X(const_method_name, FIELD, REQUIRED, "ConstMethod::_name_index") \
    X(const_method_signature, FIELD, REQUIRED, "ConstMethod::_signature_index") \
    X(const_method_max_locals, FIELD, REQUIRED, "ConstMethod::_max_locals") \
    X(const_method_parameter_size, FIELD, REQUIRED, "ConstMethod::_size_of_parameters") \
    X(has_line_table, CONSTANT, REQUIRED, \
      "ConstMethodFlags::_misc_has_linenumber_table|ConstMethod::_has_linenumber_table") \
    X(pool_size, TYPE, REQUIRED, "ConstantPool") \
    X(pool_length, FIELD, REQUIRED, "ConstantPool::_length") \
    X(pool_holder, FIELD, REQUIRED, "ConstantPool::_pool_holder") \
    X(pool_source_file, FIELD, OPTIONAL, "ConstantPool::_source_file_name_index")

#define VM_SCHEMA_CLASSES(X) \
    X(object_klass, FIELD, REQUIRED, VM_KNOWN_CLASS("Object")) \
    X(class_klass, FIELD, REQUIRED, VM_KNOWN_CLASS("Class")) \
    X(string_klass, FIELD, REQUIRED, VM_KNOWN_CLASS("String")) \
    X(thread_klass, FIELD, REQUIRED, VM_KNOWN_CLASS("Thread")) \
    X(klass_name, FIELD, REQUIRED, "Klass::_name") \
    X(klass_layout_helper, FIELD, REQUIRED, "Klass::_layout_helper") \
    X(klass_primary_supers, FIELD, REQUIRED, "Klass::_primary_supers[0]") \
    X(klass_super, FIELD, REQUIRED, "Klass::_super") \
    X(klass_subklass, FIELD, OPTIONAL, "Klass::_subklass") \
    X(klass_next_sibling, FIELD, OPTIONAL, "Klass::_next_sibling") \
    X(klass_mirror, FIELD, REQUIRED, "Klass::_java_mirror") \
    X(klass_pool, FIELD, REQUIRED, "InstanceKlass::_constants") \
    X(klass_methods, FIELD, OPTIONAL, "InstanceKlass::_methods") \
    X(method_array_data, FIELD, OPTIONAL, "Array<Method*>::_data") \
    X(klass_source_file, FIELD, OPTIONAL, "InstanceKlass::_source_file_name_index") \
    X(klass_fields, FIELD, REQUIRED, "InstanceKlass::_fieldinfo_stream|InstanceKlass::_fields") \
    X(klass_field_count, FIELD, OPTIONAL, "InstanceKlass::_java_fields_count") \
    X(field_injected_bit, CONSTANT, OPTIONAL, "FieldInfo::FieldFlags::_ff_injected") \
    X(field_initialized_bit, CONSTANT, OPTIONAL, "FieldInfo::FieldFlags::_ff_initialized") \
    X(field_generic_bit, CONSTANT, OPTIONAL, "FieldInfo::FieldFlags::_ff_generic") \
    X(field_contended_bit, CONSTANT, OPTIONAL, "FieldInfo::FieldFlags::_ff_contended") \
    X(field_flat_bit, CONSTANT, OPTIONAL, "FieldInfo::FieldFlags::_ff_flat") \
    X(field_null_marker_bit, CONSTANT, OPTIONAL, "FieldInfo::FieldFlags::_ff_null_marker") \
    X(value_klass_size, TYPE, OPTIONAL, "ValueKlass") \
    X(array_length, FIELD, REQUIRED, "Array<int>::_length|Array<Klass*>::_length") \
    X(array_data, FIELD, REQUIRED, "Array<u1>::_data") \
    X(mirror_klass_offset, FIELD, OPTIONAL, "java_lang_Class::_klass_offset")

#define VM_SCHEMA_HEAP(X) \
    X(collected_heap, FIELD, REQUIRED, "Universe::_collectedHeap") \
    X(collected_heap_header_size, TYPE, OPTIONAL, "CollectedHeap") \
    X(heap_reserved, FIELD, OPTIONAL, "CollectedHeap::_reserved") \
    X(region_start, FIELD, OPTIONAL, "MemRegion::_start") \
    X(region_words, FIELD, OPTIONAL, "MemRegion::_word_size") \
    X(collection_count, FIELD, OPTIONAL, "CollectedHeap::_total_collections") \
    X(collector_is_active, FIELD, OPTIONAL, \
      "CollectedHeap::_is_stw_gc_active|CollectedHeap::_is_gc_active") \
    X(shenandoah_regions, FIELD, OPTIONAL, "ShenandoahHeap::_regions") \
    X(shenandoah_region_shift, FIELD, OPTIONAL, "ShenandoahHeapRegion::RegionSizeBytesShift") \
    X(shenandoah_region_state, FIELD, OPTIONAL, "ShenandoahHeapRegion::_state") \
    X(shenandoah_cset, CONSTANT, OPTIONAL, "ShenandoahHeapRegion::_cset") \
    X(shenandoah_pinned_cset, CONSTANT, OPTIONAL, "ShenandoahHeapRegion::_pinned_cset") \
    X(object_klass_word, FIELD, REQUIRED, \
      "oopDesc::_metadata._compressed_klass|oopDesc::_compressed_klass") \
    X(object_wide_klass, FIELD, OPTIONAL, "oopDesc::_metadata._klass") \
    X(mark_hash_shift, CONSTANT, OPTIONAL, "markWord::hash_shift|markOopDesc::hash_shift") \
    X(mark_klass_shift, CONSTANT, OPTIONAL, "markWord::klass_shift") \
    X(narrow_oop_base, FIELD, REQUIRED, \
      "CompressedOops::_base|CompressedOops::_narrow_oop._base|Universe::_narrow_oop._base") \
    X(narrow_oop_shift, FIELD, REQUIRED, \
      "CompressedOops::_shift|CompressedOops::_narrow_oop._shift|Universe::_narrow_oop._shift") \
    X(narrow_klass_base, FIELD, REQUIRED, "CompressedKlassPointers::_base|" \
      "CompressedKlassPointers::_narrow_klass._base|Universe::_narrow_klass._base") \
    X(narrow_klass_shift, FIELD, REQUIRED, "CompressedKlassPointers::_shift|" \
      "CompressedKlassPointers::_narrow_klass._shift|Universe::_narrow_klass._shift")

#define VM_SCHEMA_LOCKS(X) \
    X(thread_pending_monitor, FIELD, OPTIONAL, \
      "JavaThread::_current_pending_monitor|Thread::_current_pending_monitor") \
    X(thread_waiting_monitor, FIELD, OPTIONAL, \
      "JavaThread::_current_waiting_monitor|Thread::_current_waiting_monitor") \
    X(thread_lock_stack, FIELD, OPTIONAL, "JavaThread::_lock_stack") \
    X(thread_monitor_owner_id, FIELD, OPTIONAL, "JavaThread::_monitor_owner_id") \
    X(thread_metadata_result, FIELD, OPTIONAL, "JavaThread::_vm_result_2") \
    X(lock_stack_top, FIELD, OPTIONAL, "LockStack::_top") \
    X(lock_stack_base, FIELD, OPTIONAL, "LockStack::_base[0]") \
    X(monitor_object, FIELD, OPTIONAL, "ObjectMonitor::_object") \
    X(monitor_owner, FIELD, OPTIONAL, "ObjectMonitor::_owner") \
    X(monitor_stack_locker, FIELD, OPTIONAL, "ObjectMonitor::_stack_locker") \
    X(monitor_next, FIELD, OPTIONAL, "ObjectMonitor::_next_om") \
    X(monitors_in_use, FIELD, OPTIONAL, "ObjectSynchronizer::_in_use_list") \
    X(monitor_list_head, FIELD, OPTIONAL, "MonitorList::_head") \
    X(mark_bias_alignment, CONSTANT, OPTIONAL, \
      "markWord::biased_lock_alignment|markOopDesc::biased_lock_alignment") \
    X(klass_init_state, FIELD, OPTIONAL, "InstanceKlass::_init_state") \
    X(klass_init_thread, FIELD, OPTIONAL, "InstanceKlass::_init_thread") \
    X(klass_being_initialised, CONSTANT, OPTIONAL, "InstanceKlass::being_initialized") \
    X(klass_being_linked, CONSTANT, OPTIONAL, "InstanceKlass::being_linked")

#define VM_SCHEMA_OOP_MAPS(X) \
    X(oop_map_set_size, TYPE, OPTIONAL, "ImmutableOopMapSet") \
    X(oop_map_set_count, FIELD, OPTIONAL, "ImmutableOopMapSet::_count|OopMapSet::_om_count") \
    X(oop_map_pair_size, TYPE, OPTIONAL, "ImmutableOopMapPair") \
    X(oop_map_pair_offset, FIELD, OPTIONAL, "ImmutableOopMapPair::_oopmap_offset") \
    X(oop_map_size, TYPE, OPTIONAL, "ImmutableOopMap") \
    X(oop_map_count, FIELD, OPTIONAL, "ImmutableOopMap::_count|OopMap::_omv_count") \
    X(oop_map_set_maps, FIELD, OPTIONAL, "OopMapSet::_om_data") \
    X(oop_map_data, FIELD, OPTIONAL, "OopMap::_omv_data") \
    X(oop_map_type_bits, CONSTANT, OPTIONAL, "OopMapValue::type_bits") \
    X(oop_map_oop, CONSTANT, OPTIONAL, "OopMapValue::oop_value") \
    X(oop_map_saved_register, CONSTANT, OPTIONAL, "OopMapValue::callee_saved_value") \
    X(oop_map_derived_oop, CONSTANT, OPTIONAL, "OopMapValue::derived_oop_value") \
    X(first_stack_place, FIELD, OPTIONAL, "VMRegImpl::stack0") \
    X(register_count, CONSTANT, OPTIONAL, "ConcreteRegisterImpl::number_of_registers")

/* An Array<entry> in the ConstantPoolCache, whose entries each know their index in the pool. */
#define VM_SCHEMA_SIDE_TABLE(X, name, entry) \
    X(name##_entries, FIELD, OPTIONAL, "ConstantPoolCache::_resolved_" #name "_entries") \
    X(name##_entries_data, FIELD, OPTIONAL, "Array<" entry ">::_data[0]") \
    X(name##_entry_size, TYPE, OPTIONAL, entry) \
    X(name##_entry_index, FIELD, OPTIONAL, entry "::_cpool_index")

#define VM_SCHEMA_BYTECODES(X) \
    VM_SCHEMA_SIDE_TABLE(X, field, "ResolvedFieldEntry") \
    VM_SCHEMA_SIDE_TABLE(X, method, "ResolvedMethodEntry") \
    VM_SCHEMA_SIDE_TABLE(X, indy, "ResolvedIndyEntry") \
    X(pool_tags, FIELD, OPTIONAL, "ConstantPool::_tags") \
    X(pool_cache, FIELD, OPTIONAL, "ConstantPool::_cache") \
    X(pool_classes, FIELD, OPTIONAL, "ConstantPool::_resolved_klasses") \
    X(pool_reference_map, FIELD, OPTIONAL, "ConstantPool::_reference_map") \
    X(cache_reference_map, FIELD, OPTIONAL, "ConstantPoolCache::_reference_map") \
    X(short_array_data, FIELD, OPTIONAL, "Array<u2>::_data") \
    X(cache_size, TYPE, OPTIONAL, "ConstantPoolCache") \
    X(cache_entry_size, TYPE, OPTIONAL, "ConstantPoolCacheEntry") \
    X(cache_entry_indices, FIELD, OPTIONAL, "ConstantPoolCacheEntry::_indices") \
    X(klass_breakpoints, FIELD, OPTIONAL, "InstanceKlass::_breakpoints") \
    X(breakpoint_bci, FIELD, OPTIONAL, "BreakpointInfo::_bci") \
    X(breakpoint_bytecode, FIELD, OPTIONAL, "BreakpointInfo::_orig_bytecode") \
    X(breakpoint_name, FIELD, OPTIONAL, "BreakpointInfo::_name_index") \
    X(breakpoint_signature, FIELD, OPTIONAL, "BreakpointInfo::_signature_index") \
    X(breakpoint_next, FIELD, OPTIONAL, "BreakpointInfo::_next")

#define VM_SCHEMA(X) \
    VM_SCHEMA_GENERAL(X) VM_SCHEMA_THREADS(X) VM_SCHEMA_CODE(X) VM_SCHEMA_METHODS(X) \
    VM_SCHEMA_CLASSES(X) VM_SCHEMA_HEAP(X) VM_SCHEMA_LOCKS(X) VM_SCHEMA_OOP_MAPS(X) \
    VM_SCHEMA_BYTECODES(X)
/* clang-format on */
