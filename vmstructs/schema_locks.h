/* The rows of schema.h that concern monitors and class initialisation. */
#pragma once

/* clang-format off */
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
/* clang-format on */
