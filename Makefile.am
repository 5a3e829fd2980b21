AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/src -I$(top_srcdir) $(DEPENDENCY_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings
if WERROR
AM_CFLAGS += -Werror
endif
AM_LDFLAGS = -Wl,--as-needed -Wl,-O1
ARFLAGS = cr

noinst_LIBRARIES = libjpns.a libvmstructs.a
include src/sources.mk
include vmstructs/sources.mk
LDADD = libjpns.a libvmstructs.a $(DEPENDENCY_LIBS) -ldl -lm

bin_PROGRAMS = jpns
jpns_SOURCES = src/cli/main.c

if HAVE_CMOCKA
check_PROGRAMS = unit-tests
include tests/unit/sources.mk
unit_tests_LDADD = $(LDADD) $(CMOCKA_LIBS)
TESTS = unit-tests
endif
