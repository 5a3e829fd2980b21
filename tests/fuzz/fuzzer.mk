# Read after the Makefile of a folder that scripts/fuzz configured.
fuzzer_sources = $(wildcard $(srcdir)/tests/fuzz/*.c) \
	$(srcdir)/tests/unit/native/image_target.c $(srcdir)/tests/unit/native/made_library.c
fuzzer_wrapped = $(shell sed -n 's/^WRAP(\(.*\));/\1/p' $(srcdir)/tests/fuzz/jvm.c)

fuzzer: $(fuzzer_sources) libjpns.a libvmstructs.a
	$(COMPILE) -fsanitize=fuzzer -o $@ $(fuzzer_sources) $(fuzzer_wrapped:%=-Wl,--wrap=%) $(LDADD)
