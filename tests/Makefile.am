# Included by the Makefile.am at the top.

fuzz_targets = tests/fuzz/metadata tests/fuzz/decoder tests/fuzz/expression
fuzz_support = tests/fuzz/fuzz.c tests/fuzz/fuzz.h
EXTRA_PROGRAMS = $(fuzz_targets)
tests_fuzz_metadata_SOURCES = tests/fuzz/metadata.c
tests_fuzz_decoder_SOURCES = tests/fuzz/decoder.c $(fuzz_support)
tests_fuzz_expression_SOURCES = tests/fuzz/expression.c $(fuzz_support)
tests_fuzz_metadata_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_decoder_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_expression_LDFLAGS = -fsanitize=fuzzer

FUZZ_SECONDS = 1200
fuzzers: $(fuzz_targets)
fuzz:
	$(srcdir)/scripts/fuzz $(FUZZ_SECONDS)

.PHONY: fuzzers fuzz

# The README's sample comes from the workload too, so a plain `make` builds that.
noinst_PROGRAMS = tests/bench/workload
tests_bench_workload_SOURCES = tests/bench/workload.c tests/bench/workload.h \
	tests/bench/workload_classes.c
tests_bench_workload_LDADD = $(GLIB_LIBS) -lm
EXTRA_PROGRAMS += tests/bench/ceiling
tests_bench_ceiling_LDADD = $(FUSE_LIBS) $(GLIB_LIBS)
