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
if STATIC
noinst_LIBRARIES += libcompat.a
libcompat_a_SOURCES = compat/eu_search.c
LDADD += libcompat.a
endif

bin_PROGRAMS = jpns
jpns_SOURCES = src/cli/main.c

# The assembler includes these, which dependency tracking does not see.
page_files = \
	src/report/profile/page/activity.js \
	src/report/profile/page/colors.js \
	src/report/profile/page/controls.js \
	src/report/profile/page/data.js \
	src/report/profile/page/details.js \
	src/report/profile/page/dom.js \
	src/report/profile/page/filter.js \
	src/report/profile/page/format.js \
	src/report/profile/page/graph.js \
	src/report/profile/page/lanes.js \
	src/report/profile/page/legend.js \
	src/report/profile/page/main.js \
	src/report/profile/page/methods.js \
	src/report/profile/page/navigate.js \
	src/report/profile/page/page.css \
	src/report/profile/page/page.html \
	src/report/profile/page/scene.js \
	src/report/profile/page/search.js \
	src/report/profile/page/shape.js \
	src/report/profile/page/stalls.js \
	src/report/profile/page/threads.js \
	src/report/profile/page/timeline.js \
	src/report/profile/page/tree.js \
	src/report/profile/page/view.js
page_object = src/report/profile/page/html.$(OBJEXT)
$(page_object): $(page_files)

nodist_man_MANS = jpns.1
CLEANFILES = jpns.1 man-page

man-page: scripts/man_page.c src/cli/options/spec.h src/cli/options/command_rows.h \
		src/cli/options/format_rows.h src/cli/options/option_rows.h
	$(AM_V_CCLD)$(CC_FOR_BUILD) -I$(srcdir)/src -o $@ $(srcdir)/scripts/man_page.c

jpns.1: docs/jpns.1.in man-page
	$(AM_V_GEN)./man-page <$(srcdir)/docs/jpns.1.in >$@.new && mv $@.new $@

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
fishcompletiondir = $(datadir)/fish/vendor_completions.d
dist_zshcompletion_DATA = completions/_jpns
dist_fishcompletion_DATA = completions/jpns.fish

systemdunitdir = $(prefix)/lib/systemd/system
unit_file = $(DESTDIR)$(systemdunitdir)/jpns-watch.service

# bash looks for a file named after the command. The unit names the program by its final place.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(bashcompletiondir)'
	$(INSTALL_DATA) $(srcdir)/completions/jpns.bash '$(DESTDIR)$(bashcompletiondir)/jpns'
	$(MKDIR_P) '$(DESTDIR)$(systemdunitdir)'
	sed 's|@bindir[@]|$(bindir)|' $(srcdir)/systemd/jpns-watch.service.in >'$(unit_file)'
	chmod 644 '$(unit_file)'

uninstall-local:
	rm -f '$(DESTDIR)$(bashcompletiondir)/jpns' '$(unit_file)'

EXTRA_DIST = $(page_files) .ci .clang-format .clang-tidy .flake8 bench completions docs \
	eslint.config.mjs tsconfig.json scripts systemd tests

# Whole folders are distributed, and a build or a test run may have left things in them.
dist-hook:
	chmod -R u+w '$(distdir)'
	find '$(distdir)' \( -name __pycache__ -o -name .deps -o -name .dirstamp -o -name '*.o' \) \
		-prune -exec rm -rf {} +

check_PROGRAMS = single-step walk-time dump-floor
single_step_SOURCES = tests/tools/single_step.c
walk_time_SOURCES = bench/walk.c
dump_floor_SOURCES = bench/floor.c
dump_floor_LDADD =

if HAVE_CMOCKA
check_PROGRAMS += unit-tests
include tests/unit/sources.mk
unit_tests_LDADD = $(LDADD) $(CMOCKA_LIBS)
TESTS = unit-tests
endif
