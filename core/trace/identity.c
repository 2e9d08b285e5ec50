/*
 * Describes a trace set, so that a cache can tell whether it was made from the same bytes.
 */
#include <stdlib.h>

#include "core/trace/trace_set.h"
#include "core/util/number_format.h"

bool trace_set_is_cacheable(const struct trace_set *trace_set)
{
	FOR_EACH (const struct trace_input, input, trace_set->inputs)
		if (!input->source->type->has_lasting_states)
			return false;
	return !trace_set->has_encryption && !trace_set->options.follow &&
	       !problems_have(trace_set->problems, PROBLEM_IO);
}

static void put_string(struct buffer *out, const char *text)
{
	buffer_printf(out, "%zu:%s ", text ? strlen(text) : 0, text ? text : "");
}

void trace_set_describe_inputs(const struct trace_set *trace_set, struct buffer *out)
{
	FOR_EACH (const struct trace_input, input, trace_set->inputs) {
		put_string(out, input->source->location);
		put_string(out, input->file_name);
	}
	put_string(out, trace_set->options.metadata_path);
	buffer_printf(out, "intersect=%d whole_cycles=%d ", trace_set->options.intersect,
		      trace_set->options.shifts_whole_cycles);
	for (size_t i = 0; i < trace_set->options.shift_count; i++) {
		const struct clock_shift *shift = &trace_set->options.shifts[i];

		put_string(out, shift->glob);
		buffer_put_seconds(out, shift->duration);
		buffer_printf(out, " %d %a ", shift->trace != NULL, shift->drift.rate);
		put_string(out, shift->trace);
		buffer_put_seconds(out, shift->drift.pivot);
	}
}

static nanos timespec_nanos(struct timespec time)
{
	return (nanos)time.tv_sec * NANOS_PER_SECOND + time.tv_nsec;
}

static void describe_file(struct buffer *out, const char *name, const struct stat *state)
{
	varint_put_bytes(out, name, strlen(name));
	varint_put(out, state->st_dev);
	varint_put(out, state->st_ino);
	varint_put(out, state->st_size);
	varint_put(out, timespec_nanos(state->st_mtim));
	varint_put(out, timespec_nanos(state->st_ctim));
}

void trace_set_describe(const struct trace_set *trace_set, struct buffer *out)
{
	trace_set_describe_inputs(trace_set, out);
	FOR_EACH (const struct trace, trace, trace_set->traces)
		describe_file(out, trace->name, &trace->metadata_state);
	FOR_EACH (const struct stream_file, file, trace_set->candidates)
		describe_file(out, file->name, &file->stored.state);
}

static struct timespec later(struct timespec a, struct timespec b)
{
	return timespec_nanos(a) < timespec_nanos(b) ? b : a;
}

struct timespec trace_set_last_change(const struct trace_set *trace_set)
{
	struct timespec last = {0};

	FOR_EACH (const struct trace, trace, trace_set->traces)
		last = later(last, trace->metadata_state.st_ctim);
	FOR_EACH (const struct stream_file, file, trace_set->candidates)
		last = later(last, file->stored.state.st_ctim);
	return last;
}

bool trace_set_is_unchanged(const struct trace_set *trace_set)
{
	FOR_EACH (const struct stream_file, file, trace_set->files)
		if (!source_file_is_unchanged(&file->stored))
			return false;
	return true;
}

bool trace_set_contains_path(const struct trace_set *trace_set, const char *path)
{
	g_autofree char *real = realpath(path, NULL);
	g_autofree char *candidate = g_build_filename(real ? real : path, "/", NULL);

	FOR_EACH (const struct trace_input, input, trace_set->inputs) {
		/* With separate metadata, only the named file is read, and not its directory. */
		bool is_lone_file = input->file_name && trace_set->options.metadata_path;
		g_autofree char *prefix = g_build_filename(
			input->source->location, is_lone_file ? input->file_name : "", "/", NULL);

		if (g_str_has_prefix(candidate, prefix))
			return true;
	}
	return false;
}
