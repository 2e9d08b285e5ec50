/* Plans the export of a selection as CTF 1.8 traces. ctf_plan.h describes the result. */
#pragma once

#include "core/query/record_source.h"
#include "render/ctf/ctf_plan.h"

/*
 * Plans the export of a prepared source of events. `selection` is any text that tells this
 * selection from the others; it goes into the UUIDs. This takes a pass over the selection.
 */
struct ctf_export *ctf_export_new(struct record_source *source, const char *selection,
				  GError **error);

typedef struct ctf_export scoped_ctf_export;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_ctf_export, shared_unref)
