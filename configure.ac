AC_PREREQ([2.69])
AC_INIT([ctffs], [0.1.0])
AC_CONFIG_SRCDIR([fs/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# Autoconf tidies up with `rm -f core`, which would complain of the folder of that name.
rm () {
	for rm_name do
		shift
		test "$rm_name" = core || set -- "$@" "$rm_name"
	done
	command rm "$@"
}

AC_PROG_CC
AC_SUBST([ARFLAGS], [cr])
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_AWK
AC_CHECK_TYPE([__int128], [],
	[AC_MSG_ERROR([ctffs needs a compiler with __int128: gcc or clang, for a 64-bit processor])])

# Every missing package is named at once, as Debian and Ubuntu call it.
missing=
AC_DEFUN([CTFFS_NEED], [PKG_CHECK_MODULES([$1], [$2], [], [missing="$missing $3"])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [missing=" pkg-config"])
CTFFS_NEED([FUSE], [fuse3 >= 3.5], [libfuse3-dev])
PKG_CHECK_EXISTS([fuse3 >= 3.12], [AC_DEFINE([HAVE_FUSE_312])])
CTFFS_NEED([GLIB], [glib-2.0 >= 2.68], [libglib2.0-dev])
CTFFS_NEED([UUID], [uuid], [uuid-dev])
CTFFS_NEED([JSON], [json-c >= 0.15], [libjson-c-dev])
CTFFS_NEED([ZLIB], [zlib], [zlib1g-dev])
CTFFS_NEED([LZMA], [liblzma], [liblzma-dev])
CTFFS_NEED([CRYPTO], [libcrypto], [libssl-dev])
CTFFS_NEED([ARCHIVE], [libarchive >= 3.4], [libarchive-dev])
CTFFS_NEED([DW], [libdw libelf], [libdw-dev])
CTFFS_NEED([ZSTD], [libzstd], [libzstd-dev])
AC_CHECK_HEADER([bzlib.h], [], [missing="$missing libbz2-dev"])
AC_CHECK_HEADER([libiberty/demangle.h], [], [missing="$missing libiberty-dev"])
AC_SEARCH_LIBS([dlopen], [dl])

# A release tarball holds what these two generate.
AC_ARG_VAR([BISON], [the parser generator])
AC_ARG_VAR([FLEX], [the scanner generator])
AC_CHECK_PROGS([BISON], [bison])
AC_CHECK_PROGS([FLEX], [flex])
AS_IF([test -z "$BISON" && test ! -f "$srcdir/tsdl/ctf1/grammar.c"], [missing="$missing bison"])
AS_IF([test -z "$FLEX" && test ! -f "$srcdir/tsdl/ctf1/scanner.c"], [missing="$missing flex"])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([packages are missing. On Debian or Ubuntu:
    sudo apt-get install$missing])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes],
	[AC_MSG_WARN([`make check` will skip the unit tests without the package libcmocka-dev])])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
