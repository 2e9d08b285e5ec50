/*
 * The files that describe a trace, each rendered whole. Those that take an index need it complete.
 */
#pragma once

#include "core/query/event_counts.h"
#include "render/value/time_format.h"

/* `trace` is NULL for all of them. */
void put_metadata(struct buffer *out, const struct catalog *catalog, const struct trace *trace);
void put_problems(struct buffer *out, const struct index *index, bool strict);
void put_packet_table(struct buffer *out, const struct index *index);
void put_class_table(struct buffer *out, const struct catalog *catalog,
		     const struct census *census);
bool put_packet_header(struct buffer *out, const struct catalog *catalog,
		       const struct packet *packet, GError **error);

/* summary.c */
void put_summary(struct buffer *out, const struct index *index);
/* timeline.c. `filter` may be NULL. */
bool put_timeline(struct buffer *out, struct index *index, struct filter *filter, GError **error);
