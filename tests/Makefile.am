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
