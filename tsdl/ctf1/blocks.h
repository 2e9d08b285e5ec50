/*
 * The blocks of TSDL: trace, env, clock, stream, event and callsite.
 */
#pragma once

#include "tsdl/ctf1/parser.h"

/* An event, kept until all streams are known. */
struct event_block {
	struct event_class class;
	bool has_stream_id;
	uint64_t stream_id;
};

/* Takes the attributes of the innermost frame, and closes it. */
bool block_close(struct parser *parser, const char *keyword);
/* Gives each event to its stream. */
void place_events(struct parser *parser);
