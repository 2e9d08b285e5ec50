/*
 * This file has the workload's event classes, and their metadata in CTF 1.8 and in CTF 2.
 */
#include "tests/bench/workload.h"

const struct event_kind event_kinds[] = {
	{"sched_switch",
	 14,
	 false,
	 {{COMM, "prev_comm"},
	  {S32, "prev_tid", 30000},
	  {S32, "prev_prio", 40},
	  {STATE, "prev_state", 3},
	  {COMM, "next_comm"},
	  {S32, "next_tid", 30000},
	  {S32, "next_prio", 40}}},
	{"sched_wakeup",
	 12,
	 false,
	 {{COMM, "comm"}, {S32, "woken_tid", 30000}, {S32, "prio", 40}, {S32, "target_cpu", 8}}},
	{"sched_stat_runtime",
	 8,
	 false,
	 {{COMM, "comm"}, {U64, "runtime", 4000000}, {U64, "vruntime", 1ULL << 44}}},
	{"syscall_entry_read", 7, true, {{U32, "fd", 40}, {U64, "count", 65536}}},
	{"syscall_exit_read", 0, false, {{S64, "ret", 4096}, {ADDRESS, "buf"}}},
	{"syscall_entry_write", 4, true, {{U32, "fd", 40}, {ADDRESS, "buf"}, {U64, "count", 4096}}},
	{"syscall_exit_write", 0, false, {{S64, "ret", 4096}}},
	{"syscall_entry_openat",
	 3,
	 true,
	 {{S32, "dfd", 10}, {PATH, "filename"}, {U32, "flags", 1024}}},
	{"syscall_exit_openat", 0, false, {{S64, "ret", 40}}},
	{"kmem_kmalloc",
	 9,
	 false,
	 {{ADDRESS, "call_site"},
	  {ADDRESS, "ptr"},
	  {U64, "bytes_req", 2048},
	  {U32, "gfp_flags", 4096}}},
	{"kmem_kfree", 9, false, {{ADDRESS, "call_site"}, {ADDRESS, "ptr"}}},
	{"irq_handler_entry", 6, false, {{U8, "irq", 64}}},
	{"timer_hrtimer_start",
	 3,
	 false,
	 {{ADDRESS, "hrtimer"}, {ADDRESS, "function"}, {U64, "expires", 1ULL << 44}}},
	{"block_rq_issue",
	 1,
	 false,
	 {{U32, "dev", 16},
	  {U64, "sector", 1ULL << 32},
	  {LENGTH, "cmd_length", 11},
	  {BYTES, "cmd"}}},
	{"oom_kill", 0, false, {{COMM, "comm"}, {U64, "total_vm", 1ULL << 24}}},
};
const size_t event_kind_count = G_N_ELEMENTS(event_kinds);

/* The JSON here has ' for ", to keep it readable. */
#define INTEGER(sign, bits) \
	"{'type':'fixed-length-" sign \
	"-integer','byte-order':'little-endian','alignment':8,'length':" #bits
#define MEMBER(name, class) "{'name':'" name "','field-class':" class "}"
#define ROLE(name, bits, role) MEMBER(name, INTEGER("unsigned", bits) ",'roles':['" role "']}")
#define BITS(name, bits, role) \
	MEMBER(name, "{'type':'fixed-length-unsigned-integer','byte-order':'little-endian','" \
		     "length':" #bits ",'roles':['" role "']}")
#define STRUCTURE(members) "{'type':'structure','member-classes':[" members "]}"

static const struct {
	const char *tsdl, *suffix, *ctf2;
} types[TYPE_COUNT] = {
	[U8] = {"u8", "", INTEGER("unsigned", 8) "}"},
	[U32] = {"u32", "", INTEGER("unsigned", 32) "}"},
	[S32] = {"s32", "", INTEGER("signed", 32) "}"},
	[U64] = {"u64", "", INTEGER("unsigned", 64) "}"},
	[S64] = {"integer { size = 64; signed = 1; }", "", INTEGER("signed", 64) "}"},
	[ADDRESS] = {"integer { size = 64; base = 16; }", "",
		     INTEGER("unsigned", 64) ",'preferred-display-base':16}"},
	[COMM] = {"integer { size = 8; encoding = UTF8; }", "[16]",
		  "{'type':'static-length-string','length':16}"},
	[PATH] = {"string", "", "{'type':'null-terminated-string'}"},
	[STATE] = {"enum : u32 { RUNNING, SLEEPING, BLOCKED }", "",
		   INTEGER("unsigned", 32) ",'mappings':{'RUNNING':[[0,0]],'SLEEPING':[[1,1]],'"
					   "BLOCKED':[[2,2]]}}"},
	[LENGTH] = {"u8", "", INTEGER("unsigned", 8) "}"},
	[BYTES] = {"u8", "[cmd_length]",
		   "{'type':'dynamic-length-array','length-field-location':{'path':['cmd_length']},"
		   "'element-field-class':" INTEGER("unsigned", 8) "}}"},
};

void write_tsdl(FILE *out)
{
	fputs("/* CTF 1.8 */\n"
	      "typealias integer { size = 8; } := u8;\n"
	      "typealias integer { size = 32; } := u32;\n"
	      "typealias integer { size = 32; signed = 1; } := s32;\n"
	      "typealias integer { size = 64; } := u64;\n"
	      "trace {\n\tmajor = 1; minor = 8; byte_order = le;\n"
	      "\tpacket.header := struct { u32 magic; u32 stream_id; u64 stream_instance_id; "
	      "};\n};\n"
	      "env { hostname = \"demo\"; domain = \"kernel\"; tracer_name = \"workload\"; };\n"
	      "clock { name = c; freq = 1000000000; absolute = true; offset_s = " G_STRINGIFY(
		      EPOCH_SECONDS) "; };\n"
				     "typealias integer { size = 64; map = clock.c.value; } := "
				     "time;\n"
				     "stream {\n\tid = 0;\n"
				     "\tpacket.context := struct {\n"
				     "\t\ttime timestamp_begin; time timestamp_end; u64 "
				     "content_size; u64 packet_size;\n"
				     "\t\tu64 packet_seq_num; u64 events_discarded; u32 "
				     "cpu_id;\n\t};\n"
				     "\tevent.header := struct {\n"
				     "\t\tenum : integer { size = 5; } { compact = 0 ... 30, "
				     "extended } id;\n"
				     "\t\tvariant <id> {\n"
				     "\t\t\tstruct { integer { size = 27; map = clock.c.value; } "
				     "timestamp; } compact;\n"
				     "\t\t\tstruct { u32 id; time timestamp; } extended;\n"
				     "\t\t} v;\n\t} align(8);\n"
				     "\tevent.context := struct { s32 tid; };\n};\n",
	      out);
	for (size_t id = 0; id < event_kind_count; id++) {
		const struct event_kind *kind = &event_kinds[id];

		fprintf(out,
			"event {\n\tname = %s; id = %zu; stream_id = 0;\n\tfields := struct {\n",
			kind->name, id);
		for (size_t i = 0; kind->fields[i].name; i++)
			fprintf(out, "\t\t%s %s%s;\n", types[kind->fields[i].type].tsdl,
				kind->fields[i].name, types[kind->fields[i].type].suffix);
		fputs("\t};\n};\n", out);
	}
}

/* clang-format off */
static const char ctf2_frame[] =
	"\036{'type':'preamble','version':2}\n"
	"\036{'type':'trace-class','environment':{'hostname':'demo'},"
	"'packet-header-field-class':" STRUCTURE(
		ROLE("magic", 32, "packet-magic-number") ","
		ROLE("stream_id", 32, "data-stream-class-id") ","
		ROLE("stream_instance_id", 64, "data-stream-id")) "}\n"
	"\036{'type':'clock-class','id':'c','frequency':1000000000,'origin':'unix-epoch',"
	"'offset-from-origin':{'seconds':" G_STRINGIFY(EPOCH_SECONDS) "}}\n"
	"\036{'type':'data-stream-class','default-clock-class-id':'c',"
	"'packet-context-field-class':" STRUCTURE(
		ROLE("timestamp_begin", 64, "default-clock-timestamp") ","
		ROLE("timestamp_end", 64, "packet-end-default-clock-timestamp") ","
		ROLE("content_size", 64, "packet-content-length") ","
		ROLE("packet_size", 64, "packet-total-length") ","
		ROLE("packet_seq_num", 64, "packet-sequence-number") ","
		ROLE("events_discarded", 64, "discarded-event-record-counter-snapshot") ","
		MEMBER("cpu_id", INTEGER("unsigned", 32) "}")) ","
	"'event-record-header-field-class':{'type':'structure','minimum-alignment':8,"
	"'member-classes':[" BITS("id", 5, "event-record-class-id") "," MEMBER("v",
		"{'type':'variant','selector-field-location':{'path':['id']},'options':["
		"{'selector-field-ranges':[[0,30]],'field-class':" STRUCTURE(
			BITS("timestamp", 27, "default-clock-timestamp")) "},"
		"{'selector-field-ranges':[[31,31]],'field-class':" STRUCTURE(
			ROLE("id", 32, "event-record-class-id") ","
			ROLE("timestamp", 64, "default-clock-timestamp")) "}]}") "]},"
	"'event-record-common-context-field-class':" STRUCTURE(
		MEMBER("tid", INTEGER("signed", 32) "}")) "}\n";
/* clang-format on */

void write_ctf2(FILE *out)
{
	g_autoptr(GString) text = g_string_new(ctf2_frame);

	for (size_t id = 0; id < event_kind_count; id++) {
		const struct event_kind *kind = &event_kinds[id];

		g_string_append_printf(
			text,
			"\036{'type':'event-record-class','id':%zu,'name':'%s','payload-field-"
			"class':{'type':'structure','member-classes':[",
			id, kind->name);
		for (size_t i = 0; kind->fields[i].name; i++)
			g_string_append_printf(text, "%s" MEMBER("%s", "%s"), i ? "," : "",
					       kind->fields[i].name,
					       types[kind->fields[i].type].ctf2);
		g_string_append(text, "]}}\n");
	}
	fputs(g_strdelimit(text->str, "'", '"'), out);
}
