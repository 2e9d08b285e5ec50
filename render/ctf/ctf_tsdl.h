/*
 * Prints exported fields and strings as TSDL. A printer belongs to one thread.
 */
#pragma once

#include "core/util/buffer.h"
#include "render/ctf/ctf_field.h"

struct ctf_tsdl {
	struct buffer blocks;
	/* Each enumeration is declared once, by name. This text must go before the blocks. */
	struct buffer enumerations;
	GHashTable *enumeration_numbers;
	const char *clock_name; /* of the stream class that is being printed */
};

void ctf_tsdl_init(struct ctf_tsdl *printer);
void ctf_tsdl_clear(struct ctf_tsdl *printer);

/* Appends a declaration for each member of a structure to the blocks. `field` may be NULL. */
void ctf_tsdl_put_members(struct ctf_tsdl *printer, const struct ctf_field *field);
void ctf_tsdl_put_string(struct buffer *out, const char *text);
