AC_INIT([jpns], [0.1.0])
AC_CONFIG_SRCDIR([src/base/error.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install the package pkg-config])])
PKG_PROG_PKG_CONFIG

dnl JPNS_MISSING(WHAT, DEBIAN_PACKAGE, FEDORA_PACKAGE)
AC_DEFUN([JPNS_MISSING],
  [AC_MSG_ERROR([$1 is missing: install $2 (Debian, Ubuntu) or $3 (Fedora, RHEL)])])

dnl JPNS_REQUIRE(VARIABLE, MODULE, DEBIAN_PACKAGE, FEDORA_PACKAGE)
AC_DEFUN([JPNS_REQUIRE],
  [PKG_CHECK_MODULES([$1], [$2], [], [JPNS_MISSING([$2], [$3], [$4])])
   DEPENDENCY_CFLAGS="$DEPENDENCY_CFLAGS $[]$1_CFLAGS"
   DEPENDENCY_LIBS="$DEPENDENCY_LIBS $[]$1_LIBS"])

JPNS_REQUIRE([ELF], [libelf], [libelf-dev], [elfutils-libelf-devel])
JPNS_REQUIRE([DW], [libdw], [libdw-dev], [elfutils-devel])
JPNS_REQUIRE([UNWIND], [libunwind-ptrace], [libunwind-dev], [libunwind-devel])
JPNS_REQUIRE([READLINE], [readline], [libreadline-dev], [readline-devel])
JPNS_REQUIRE([ZLIB], [zlib], [zlib1g-dev], [zlib-devel])
JPNS_REQUIRE([LZMA], [liblzma], [liblzma-dev], [xz-devel])
JPNS_REQUIRE([ZSTD], [libzstd], [libzstd-dev], [libzstd-devel])
JPNS_REQUIRE([LZ4], [liblz4], [liblz4-dev], [lz4-devel])
AC_CHECK_LIB([iberty], [cplus_demangle], [DEPENDENCY_LIBS="$DEPENDENCY_LIBS -liberty"],
  [JPNS_MISSING([libiberty], [libiberty-dev], [binutils-devel])])
AC_CHECK_HEADERS([libiberty/demangle.h elfutils/debuginfod.h capstone/capstone.h])
AC_SUBST([DEPENDENCY_CFLAGS])
AC_SUBST([DEPENDENCY_LIBS])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
