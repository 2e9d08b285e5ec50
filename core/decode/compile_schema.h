/*
 * Compiles a whole schema. The headers are compiled at once, and an event class when it is first
 * decoded. The programs live in the schema's arena. No other thread may use the schema until
 * compile_schema() has returned.
 */
#pragma once

#include "core/schema/schema.h"

/* Indexes the event classes and compiles the headers. Returns false if the schema is unusable. */
bool compile_schema(struct schema *schema, const struct reporter *reporter);
/* Compiles every event class, to report the faults that decoding would only find later. */
void compile_all_classes(struct schema *schema, const struct reporter *reporter);
