# Included by the Makefile.am at the top.

# The README's sample comes from the workload too, so a plain `make` builds that.
noinst_PROGRAMS = tests/bench/workload
tests_bench_workload_SOURCES = tests/bench/workload.c tests/bench/workload.h \
	tests/bench/workload_classes.c
tests_bench_workload_LDADD = $(GLIB_LIBS) -lm

unit_tests = tests/unit/test_file_names tests/unit/test_numbers tests/unit/test_thread_pool \
	tests/unit/test_pruning tests/unit/test_loser_tree
format_tests = tests/formats/test_corpus.py tests/formats/test_damage.py \
	tests/formats/test_keeping.py tests/formats/test_limits.py tests/formats/test_property.py \
	tests/formats/test_schemes.py tests/formats/test_selections.py tests/formats/test_tsdl.py \
	tests/formats/test_versions.py
mount_tests = tests/mount/test_cache.sh tests/mount/test_follow.sh tests/mount/test_lifecycle.sh \
	tests/mount/test_manual.sh tests/mount/test_reading.sh tests/mount/test_tracers.sh

unit_libraries = $(LDADD) $(CMOCKA_LIBS)
tests_unit_test_file_names_LDADD = $(unit_libraries)
tests_unit_test_numbers_LDADD = $(unit_libraries)
tests_unit_test_thread_pool_LDADD = $(unit_libraries)
tests_unit_test_pruning_LDADD = $(unit_libraries)
tests_unit_test_loser_tree_LDADD = $(unit_libraries)
if HAVE_CMOCKA
check_PROGRAMS = $(unit_tests)
endif
TESTS = $(mount_tests) $(format_tests) $(check_PROGRAMS)
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
AM_LOG_DRIVER_FLAGS = --comments
AM_TESTS_ENVIRONMENT = export PYTHONDONTWRITEBYTECODE=1;

fuzz_targets = tests/fuzz/metadata tests/fuzz/decoder tests/fuzz/expression
fuzz_support = tests/fuzz/fuzz.c tests/fuzz/fuzz.h
tests_fuzz_decoder_SOURCES = tests/fuzz/decoder.c $(fuzz_support)
tests_fuzz_expression_SOURCES = tests/fuzz/expression.c $(fuzz_support)
tests_fuzz_metadata_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_decoder_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_expression_LDFLAGS = -fsanitize=fuzzer
EXTRA_PROGRAMS = $(fuzz_targets) tests/bench/ceiling
CLEANFILES = $(EXTRA_PROGRAMS)

FUZZ_SECONDS = 1200
fuzzers: $(fuzz_targets)
fuzz:
	$(srcdir)/scripts/fuzz $(FUZZ_SECONDS)

bench: all tests/bench/ceiling
	$(srcdir)/tests/bench/run

.PHONY: fuzzers fuzz bench

EXTRA_DIST += $(format_tests) $(mount_tests) tests/unit/unit.h tests/formats/harness.py \
	tests/formats/plain.py tests/formats/random_schema.py tests/formats/schemes.py \
	tests/mount/harness.sh tests/mount/lttng.sh tests/mount/barectf tests/fuzz/names.txt \
	tests/bench/run
