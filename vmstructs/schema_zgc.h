/* ZGC's rows. Z is the types' prefix: JDK 21 to 23 have two ZGCs, and call the older one X. */
#pragma once

/* clang-format off */
#define VM_SCHEMA_ZGC(X, Z) \
    X(globals, FIELD, OPTIONAL, Z "GlobalsForVMStructs::_instance_p") \
    X(load_good_mask, FIELD, OPTIONAL, Z "GlobalsForVMStructs::_" Z "PointerLoadGoodMask") \
    X(good_mask, FIELD, OPTIONAL, Z "GlobalsForVMStructs::_" Z "AddressGoodMask") \
    X(bad_mask, FIELD, OPTIONAL, Z "GlobalsForVMStructs::_" Z "AddressWeakBadMask") \
    X(offset_mask, FIELD, OPTIONAL, Z "GlobalsForVMStructs::_" Z "AddressOffsetMask") \
    X(heap, FIELD, OPTIONAL, Z "CollectedHeap::_heap") \
    X(heap_size, TYPE, OPTIONAL, Z "Heap") \
    X(page_allocator, FIELD, OPTIONAL, Z "Heap::_page_allocator") \
    X(used, FIELD, OPTIONAL, Z "PageAllocator::_used") \
    X(page_table, FIELD, OPTIONAL, Z "Heap::_page_table|ZHeap::_pagetable") \
    X(forwarding_table, FIELD, OPTIONAL, Z "Heap::_forwarding_table") \
    X(forwarding_map, FIELD, OPTIONAL, Z "GranuleMapForForwarding::_map") \
    X(forwarding_size, TYPE, OPTIONAL, Z "Forwarding") \
    X(forwarding_start, FIELD, OPTIONAL, Z "Forwarding::_virtual") \
    X(forwarding_shift, FIELD, OPTIONAL, Z "Forwarding::_object_alignment_shift") \
    X(forwarding_length, FIELD, OPTIONAL, Z "Forwarding::_entries") \
    /* In JDK 11 each page has its own forwarding table. */ \
    X(fixed_offset_mask, CONSTANT, OPTIONAL, "ZAddressOffsetMask") \
    X(small_shift, FIELD, OPTIONAL, "ZGlobalsForVMStructs::_ZObjectAlignmentSmallShift") \
    X(page_map, FIELD, OPTIONAL, "ZAddressRangeMapForPageTable::_map") \
    X(page_start, FIELD, OPTIONAL, "ZPage::_virtual") \
    X(page_type, FIELD, OPTIONAL, "ZPage::_type") \
    X(page_forwarding, FIELD, OPTIONAL, "ZPage::_forwarding") \
    X(page_entries, FIELD, OPTIONAL, "ZForwardingTable::_table") \
    X(page_entry_count, FIELD, OPTIONAL, "ZForwardingTable::_size")
/* clang-format on */
