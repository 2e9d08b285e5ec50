# Included by the Makefile.am at the top.

# A plain `make` builds the workload, so that one test script can be run by hand.
noinst_PROGRAMS = tests/bench/workload
tests_bench_workload_SOURCES = tests/bench/workload.c tests/bench/workload.h \
	tests/bench/workload_classes.c
tests_bench_workload_LDADD = $(GLIB_LIBS) -lm

# These are the libraries of the unit tests, which have no variables of their own.
LDADD = tests/unit/libsupport.a $(program_libraries) $(CMOCKA_LIBS)
tests_unit_libsupport_a_SOURCES = $(unit_support_sources)
if HAVE_CMOCKA
check_LIBRARIES = tests/unit/libsupport.a
check_PROGRAMS = $(unit_tests)
endif
TESTS = $(mount_tests) $(format_tests) $(check_PROGRAMS)
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
AM_LOG_DRIVER_FLAGS = --comments
AM_TESTS_ENVIRONMENT = export PYTHONDONTWRITEBYTECODE=1;

tests_bench_ceiling_LDADD = $(program_libraries)
EXTRA_PROGRAMS = tests/bench/ceiling
CLEANFILES = $(EXTRA_PROGRAMS) $(fuzz_targets)

FUZZ_SECONDS = 1200
fuzzers: $(fuzz_targets)
$(fuzz_targets): %: %.c tests/fuzz/fuzz.c libctffs.a
	$(AM_V_CCLD)$(COMPILE) -fsanitize=fuzzer -o $@ $< $(srcdir)/tests/fuzz/fuzz.c $(program_libraries)
fuzz:
	$(srcdir)/scripts/fuzz $(FUZZ_SECONDS)

bench: all
	$(MAKE) $(AM_MAKEFLAGS) tests/bench/ceiling
	$(srcdir)/tests/bench/run

.PHONY: fuzzers fuzz bench

EXTRA_DIST += $(test_files) tests/bench/run tests/readers/run
