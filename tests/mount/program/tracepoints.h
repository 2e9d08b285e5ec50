/*
 * The events of the program that test_symbols.sh records. LTTng-UST reads this file several times.
 */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER demo
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/mount/program/tracepoints.h"

#if !defined(DEMO_TRACEPOINTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define DEMO_TRACEPOINTS_H

#include <lttng/tracepoint.h>

#define DEMO_EVENT(name) \
	LTTNG_UST_TRACEPOINT_EVENT(demo, name, LTTNG_UST_TP_ARGS(int, id), \
				   LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int, id, id)))

DEMO_EVENT(request)
DEMO_EVENT(reply)
DEMO_EVENT(work_begin)
DEMO_EVENT(work_end)

#endif

#include <lttng/tracepoint-event.h>
