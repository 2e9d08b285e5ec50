/*
 * The options that shape a line of text. They are those of babeltrace2's sink.text.pretty, and a
 * zeroed style gives what `babeltrace2 --color=never` prints. A style is a plain value.
 */
#pragma once

#include "core/util/buffer.h"

enum clock_style {
	CLOCK_LOCAL,
	CLOCK_UTC,
	CLOCK_DATE,
	CLOCK_SECONDS,
	CLOCK_CYCLES,
	CLOCK_DATE_UTC,
	CLOCK_ISO_8601, /* Reports, JSON and tables use this one; the text does not. */
};

/* The values of --fields, as bits. They stand between the time and the class's name. */
enum text_fields {
	TEXT_FIELD_TRACE = 1 << 0,
	TEXT_FIELD_HOSTNAME = 1 << 1,
	TEXT_FIELD_DOMAIN = 1 << 2,
	TEXT_FIELD_PROCNAME = 1 << 3,
	TEXT_FIELD_VPID = 1 << 4,
	TEXT_FIELD_LOGLEVEL = 1 << 5,
	TEXT_FIELD_EMF = 1 << 6,
	TEXT_FIELD_CALLSITE = 1 << 7, /* babeltrace2 accepts it and prints nothing for it. */
};

/* The values of --names, as bits. Each puts `name = ` before one kind of value. */
enum text_names {
	TEXT_NAMES_HEADER = 1 << 0,
	TEXT_NAMES_SCOPE = 1 << 1,
	TEXT_NAMES_CONTEXT = 1 << 2,
	TEXT_NAMES_PAYLOAD = 1 << 3,
};

enum text_color {
	TEXT_COLOR_NONE,
	TEXT_COLOR_BOLD,   /* Most terminals show a bold color as its bright form. */
	TEXT_COLOR_BRIGHT, /* the codes 90 to 97, for a terminal that does not */
};

/* The terminal codes that go before each part of a line, and `reset` goes after it. */
struct text_colors {
	const char *time, *class_name, *header_name, *field_name, *value, *unknown, *reset;
};

/* The index is an enum text_color. The codes of TEXT_COLOR_NONE are empty. */
extern const struct text_colors text_colors[];

struct text_style {
	enum clock_style clock;
	bool no_delta;
	enum text_color color;
	/* The contexts gain `debug_info = { bin, func, src }`, under this name unless NULL. */
	bool shows_debug_info;
	const char *debug_info_name;
	/* While `has_fields` or `has_names` is false, babeltrace2's default set applies. */
	bool has_fields, has_names;
	unsigned fields, names;
};

/*
 * Each applies one comma-separated list, as given to --fields or --names. The first list that has a
 * word replaces the default set, and later lists add to it. An error names the word that is wrong.
 */
bool text_style_add_fields(struct text_style *style, const char *list, GError **error);
bool text_style_add_names(struct text_style *style, const char *list, GError **error);

/* These return the fields and the names that a style shows, with the defaults applied. */
unsigned text_style_fields(const struct text_style *style);
unsigned text_style_names(const struct text_style *style);

/* Appends a text that is equal for two styles only if their lines are. It is for cache keys. */
void text_style_describe(const struct text_style *style, struct buffer *out);

static inline bool clock_style_is_utc(enum clock_style clock)
{
	return clock == CLOCK_UTC || clock == CLOCK_DATE_UTC || clock == CLOCK_ISO_8601;
}
