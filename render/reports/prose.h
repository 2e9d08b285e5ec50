/*
 * The parts of the pages that are written for people: round figures, names from a trace, and
 * wrapped sentences. Every function appends to a buffer that the caller owns.
 */
#pragma once

#include "core/trace/trace_set.h"
#include "core/util/buffer.h"
#include "core/util/bytes.h"
#include "core/util/time_range.h"

#define PROSE_WIDTH 100

/* The commands that record what the states of threads, and so every why, are made of. */
extern const char prose_kernel_commands[];

/* Rounds to three digits, as in `39.9ms`. */
void prose_put_duration(struct buffer *out, nanos duration);
/* Only the whole is `100%`, and only nothing is `0%`. */
void prose_put_share(struct buffer *out, double part, double whole);
/*
 * Appends a count with commas between its thousands, and then `noun` or its plural, unless NULL.
 * The number is clamped to what 64 unsigned bits hold.
 */
void prose_put_count(struct buffer *out, int128 number, const char *noun);
/* Escapes control characters, and leaves out the middle of a long name. */
void prose_put_name(struct buffer *out, struct bytes name);
/* Appends " on" and the names of the first few hosts, if the traces tell any. */
void prose_put_hosts(struct buffer *out, const struct trace_set *trace_set);
/* Returns whether a value of `@file` tells a person anything. The number of a pipe does not. */
bool prose_is_named_file(struct bytes file);

/* Continues the last line with these words, and ends it. Further lines start at `indent`. */
void prose_put_wrapped(struct buffer *out, const char *text, size_t indent);
size_t prose_count_lines(const struct buffer *text);
