#include "core/query/number_parse.h"

#include <math.h>

#include "core/schema/schema.h"

/* Past every 64-bit value, and clear of overflow. */
#define HUGE_INTEGER ((int128)1 << 100)
#define MAX_FRACTION_DIGITS 18

static const char *read_digits(const char *at, int base, int128 *value)
{
	for (*value = 0; g_ascii_isxdigit(*at) && g_ascii_xdigit_value(*at) < base; at++)
		*value = MIN(*value * base + g_ascii_xdigit_value(*at), HUGE_INTEGER);
	return at;
}

bool number_parse(const char *text, struct number *number)
{
	bool is_negative = *text == '-';
	const char *digits = text + (is_negative || *text == '+');
	const char *prefix =
		digits[0] == '0' && digits[1] ? strchr("xob", g_ascii_tolower(digits[1])) : NULL;
	int base = !prefix ? 10 : *prefix == 'x' ? 16 : *prefix == 'o' ? 8 : 2;
	const char *start = prefix ? digits + 2 : digits;
	const char *end = read_digits(start, base, &number->floor);
	char *real_end;

	number->has_fraction = false;
	number->real = prefix ? (double)(is_negative ? -number->floor : number->floor)
			      : g_ascii_strtod(text, &real_end);
	if (!prefix && *end == '.' && !end[1 + strspn(end + 1, "0123456789")] &&
	    (end > start || end[1])) {
		number->has_fraction = end[1 + strspn(end + 1, "0")];
	} else if (*end || end == start) {
		if (prefix || *real_end || real_end == text || isnan(number->real))
			return false;
		number->floor = (int128)floor(CLAMP(number->real, -0x1p100, 0x1p100));
		number->has_fraction = floor(number->real) != number->real;
		return true;
	}
	if (is_negative)
		number->floor = -number->floor - number->has_fraction;
	return true;
}

bool decimal_read(const char **at, struct decimal *decimal)
{
	const char *start = *at;

	*decimal = (struct decimal){.scale = 1};
	for (; g_ascii_isdigit(**at); ++*at)
		decimal->whole = MIN(decimal->whole * 10 + (**at - '0'), NANOS_MAX);
	if (*at == start)
		return false;
	if (**at != '.')
		return true;
	for (start = ++*at; g_ascii_isdigit(**at); ++*at) {
		if (*at - start < MAX_FRACTION_DIGITS) {
			decimal->fraction = decimal->fraction * 10 + (**at - '0');
			decimal->scale *= 10;
		}
	}
	return *at > start;
}

nanos decimal_in_units(const struct decimal *decimal, nanos unit)
{
	if (decimal->whole >= NANOS_MAX / unit)
		return NANOS_MAX;
	return decimal->whole * unit +
	       (decimal->fraction * unit + decimal->scale - 1) / decimal->scale;
}

nanos duration_unit(const char *name)
{
	static const struct {
		const char *name;
		int64_t nanoseconds;
	} units[] = {{"ns", 1},
		     {"us", 1000},
		     {"\u00b5s", 1000},
		     {"ms", 1000000},
		     {"s", NANOS_PER_SECOND},
		     {"m", 60LL * NANOS_PER_SECOND},
		     {"h", 3600LL * NANOS_PER_SECOND}};

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
		if (!strcmp(name, units[i].name))
			return units[i].nanoseconds;
	return 0;
}

bool duration_parse(const char *text, nanos *duration)
{
	struct decimal decimal;

	if (!decimal_read(&text, &decimal) || !duration_unit(text))
		return false;
	*duration = decimal_in_units(&decimal, duration_unit(text));
	return true;
}

bool number_parse_duration(const char *text, struct number *number)
{
	bool is_negative = *text == '-';
	const char *at = text + (is_negative || *text == '+');
	struct decimal decimal;

	if (!decimal_read(&at, &decimal) || !duration_unit(at))
		return false;

	nanos unit = duration_unit(at), ceiling = decimal_in_units(&decimal, unit);

	number->has_fraction = decimal.fraction * unit % decimal.scale;
	number->floor = is_negative ? -ceiling : ceiling - number->has_fraction;
	number->real = g_ascii_strtod(text, NULL) * (double)unit;
	return true;
}

/* Returns 0 for a name that is no error. The C library knows the names that programs can see. */
static int error_number(const char *name)
{
	static const struct {
		const char *name;
		int number;
	} others[] = {{"EWOULDBLOCK", 11},     {"EDEADLOCK", 35},
		      {"ENOTSUP", 95},	       {"ERESTARTSYS", 512},
		      {"ERESTARTNOINTR", 513}, {"ERESTARTNOHAND", 514},
		      {"ENOIOCTLCMD", 515},    {"ERESTART_RESTARTBLOCK", 516},
		      {"EPROBE_DEFER", 517},   {"ENOTSUPP", 524},
		      {"EIOCBQUEUED", 529}};

	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		if (!strcmp(name, others[i].name))
			return others[i].number;
	for (int number = 1; number < 256; number++)
		if (!g_strcmp0(name, strerrorname_np(number)))
			return number;
	return 0;
}

bool number_parse_error_name(const char *text, struct number *number)
{
	bool is_negative = *text == '-';
	int found = error_number(text + is_negative);

	*number = number_of_integer(is_negative ? -found : found);
	return found;
}

bool number_parse_log_level(const char *text, struct number *number)
{
	for (int level = 0; level <= MAX_LOG_LEVEL; level++) {
		const char *name = event_class_log_level_name(
			&(struct event_class){.has_log_level = true, .log_level = level});

		*number = number_of_integer(level);
		if (!g_ascii_strcasecmp(text, name) ||
		    !g_ascii_strcasecmp(text, name + strlen("TRACE_")))
			return true;
	}
	return false;
}
