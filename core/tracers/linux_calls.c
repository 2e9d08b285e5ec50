/*
 * What the system calls of Linux do to files. LTTng and perf both name a call's fields after the
 * kernel's parameters, but perf has only the address of a path or an array.
 */
#include <arpa/inet.h>
#include <stdio.h>

#include "core/tracers/linux.h"

/* The traced kernel's numbers, which need not be those of this machine. */
#define LINUX_O_CLOEXEC 0x80000 /* the flags of sockets, pipes and the like use it too */
#define LINUX_O_TMPFILE 0x400000
#define LINUX_MAP_ANONYMOUS 0x20
#define LINUX_CLONE_FS 0x200
#define LINUX_CLONE_FILES 0x400
#define LINUX_CLONE_IMPLYING_FS 0x10020000 /* a new namespace of mounts or of users */
#define LINUX_CLOSE_RANGE_UNSHARE 2
#define LINUX_CLOSE_RANGE_CLOEXEC 4
#define LINUX_F_DUPFD 0
#define LINUX_F_SETFD 2
#define LINUX_F_DUPFD_CLOEXEC 1030
#define LINUX_FIONCLEX 0x5450
#define LINUX_FIOCLEX 0x5451
#define LINUX_AF_UNIX 1
#define LINUX_AF_INET 2
#define LINUX_AF_INET6 10
#define LINUX_SOCK_TYPE_MASK 0xf
#define LINUX_SOCK_STREAM 1
#define LINUX_SOCK_DGRAM 2
#define LINUX_EINPROGRESS 115

#define MAX_CALL_FIELDS 4

struct call_rule {
	const char *names; /* with a space on each side of each */
	enum call_effect effect;
	struct fact_field fields[MAX_CALL_FIELDS]; /* of the entry */
	fact_finisher *finish;
	uint64_t traits;
	const char *file; /* the fact's `other_name` */
};

static bool has_flag(const struct fact *fact, int64_t flag)
{
	return fact->call.flags != NO_VALUE && fact->call.flags & flag;
}

static bool lacks_flag(const struct fact *fact, int64_t flag)
{
	return fact->call.flags != NO_VALUE && !(fact->call.flags & flag);
}

bool linux_finish_descriptor(struct fact *fact, G_GNUC_UNUSED struct fact_input *input)
{
	fact->call.traits |= lacks_flag(fact, LINUX_O_CLOEXEC) ? CALL_OUTLIVES_EXEC : 0;
	return true;
}

/* For the calls whose first flag is the one for close-on-exec. */
static bool finish_low_flag(struct fact *fact, G_GNUC_UNUSED struct fact_input *input)
{
	fact->call.traits |= lacks_flag(fact, 1) ? CALL_OUTLIVES_EXEC : 0;
	return true;
}

/* Returns false if the event lacks the field. The class has it at `binding->data[number]`. */
static bool find_extra(const struct fact_input *input, size_t number, struct field *field)
{
	const struct field_path *path = ((const GPtrArray *)input->binding->data)->pdata[number];

	return path && field_path_find(path, &input->event->cursor->decoder, field);
}

enum extra_field {
	EXTRA_PATH,
	EXTRA_V4,
	EXTRA_V6,
	EXTRA_COUNT
};

static uint32_t add_file_name(struct fact_input *input, struct bytes text)
{
	return string_table_add_file(input->strings, &input->memo, text);
}

/* The path of a temporary file is only its directory. */
static bool finish_path(struct fact *fact, struct fact_input *input)
{
	struct field path;

	if (!has_flag(fact, LINUX_O_TMPFILE) && find_extra(input, EXTRA_PATH, &path))
		fact->other_name = add_file_name(input, field_text(path, &input->scratch));
	return linux_finish_descriptor(fact, input);
}

static bool finish_map(struct fact *fact, G_GNUC_UNUSED struct fact_input *input)
{
	if (!lacks_flag(fact, LINUX_MAP_ANONYMOUS))
		fact->call.fd = NO_DESCRIPTOR;
	return true;
}

/* With an empty path, the call is about the descriptor itself. That is how glibc does fstat(). */
static bool finish_stat(struct fact *fact, struct fact_input *input)
{
	struct field path;

	if (!find_extra(input, EXTRA_PATH, &path) || field_text(path, &input->scratch).size)
		fact->call.fd = NO_DESCRIPTOR;
	return true;
}

static bool finish_socket(struct fact *fact, struct fact_input *input)
{
	int64_t family = fact->call.other, type = fact->call.flags & LINUX_SOCK_TYPE_MASK,
		protocol = fact->call.argument;
	bool is_ip = family == LINUX_AF_INET || family == LINUX_AF_INET6;
	const char *kind = family == LINUX_AF_UNIX ? "unix:" : "socket:";

	if (is_ip && type == LINUX_SOCK_STREAM && (protocol <= 0 || protocol == IPPROTO_TCP))
		kind = "tcp:";
	if (is_ip && type == LINUX_SOCK_DGRAM && (protocol <= 0 || protocol == IPPROTO_UDP))
		kind = "udp:";
	fact->other_name = fact_input_string(input, bytes_of(kind));
	return linux_finish_descriptor(fact, input);
}

/* Returns `prefix` with the peer's address and port, or NO_STRING if the event has none. */
static uint32_t name_peer(const struct fact *fact, struct fact_input *input, const char *prefix)
{
	bool is_v6 = fact->call.other == LINUX_AF_INET6;
	size_t width = is_v6 ? 2 : 1, count = is_v6 ? 8 : 4;
	uint8_t bytes[sizeof(struct in6_addr)];
	char address[INET6_ADDRSTRLEN], text[2 * INET6_ADDRSTRLEN];
	struct field parts;

	if (fact->call.argument == NO_VALUE || (!is_v6 && fact->call.other != LINUX_AF_INET) ||
	    !find_extra(input, is_v6 ? EXTRA_V6 : EXTRA_V4, &parts) || field_length(parts) != count)
		return NO_STRING;
	for (size_t i = 0; i < count * width; i++)
		bytes[i] = field_unsigned(field_element(parts, i / width)) >>
			   8 * (width - 1 - i % width);
	inet_ntop(is_v6 ? AF_INET6 : AF_INET, bytes, address, sizeof(address));
	snprintf(text, sizeof(text), is_v6 ? "%s[%s]:%u" : "%s%s:%u", prefix, address,
		 (unsigned)(uint16_t)fact->call.argument);
	return add_file_name(input, bytes_of(text));
}

static bool finish_connect(struct fact *fact, struct fact_input *input)
{
	fact->other_name = name_peer(fact, input, "");
	return true;
}

/* A socket that does not block goes on to connect after the call. */
static bool finish_connect_exit(struct fact *fact, G_GNUC_UNUSED struct fact_input *input)
{
	if (fact->call.result == -LINUX_EINPROGRESS)
		fact->call.result = 0;
	return true;
}

static bool finish_accept_exit(struct fact *fact, struct fact_input *input)
{
	fact->other_name = fact->call.other == LINUX_AF_UNIX
				   ? fact_input_string(input, bytes_of("unix:"))
				   : name_peer(fact, input, "tcp:");
	return true;
}

static bool finish_fcntl(struct fact *fact, struct fact_input *input)
{
	int64_t command = fact->call.argument;

	if (command == LINUX_F_DUPFD || command == LINUX_F_DUPFD_CLOEXEC) {
		fact->call.effect = CALL_DUPLICATES;
		fact->call.traits |= command == LINUX_F_DUPFD ? CALL_OUTLIVES_EXEC : 0;
	} else if (command == LINUX_F_SETFD) {
		fact->call.effect = CALL_MARKS;
		finish_low_flag(fact, input);
	}
	return true;
}

static bool finish_ioctl(struct fact *fact, G_GNUC_UNUSED struct fact_input *input)
{
	if (fact->call.argument == LINUX_FIOCLEX || fact->call.argument == LINUX_FIONCLEX)
		fact->call.effect = CALL_MARKS;
	fact->call.traits |= fact->call.argument == LINUX_FIONCLEX ? CALL_OUTLIVES_EXEC : 0;
	return true;
}

static bool finish_close_range(struct fact *fact, G_GNUC_UNUSED struct fact_input *input)
{
	if (has_flag(fact, LINUX_CLOSE_RANGE_CLOEXEC))
		fact->call.effect = CALL_MARKS_RANGE;
	fact->call.traits |= has_flag(fact, LINUX_CLOSE_RANGE_UNSHARE) ? CALL_OWNS_DESCRIPTORS : 0;
	return true;
}

static bool finish_clone(struct fact *fact, G_GNUC_UNUSED struct fact_input *input)
{
	if (fact->call.flags != NO_VALUE)
		fact->call.traits =
			CALL_TELLS_SHARING |
			(has_flag(fact, LINUX_CLONE_FILES) ? 0 : CALL_OWNS_DESCRIPTORS) |
			(has_flag(fact, LINUX_CLONE_FS) ? 0 : CALL_OWNS_DIRECTORY);
	return true;
}

static bool finish_unshare(struct fact *fact, G_GNUC_UNUSED struct fact_input *input)
{
	fact->call.traits =
		(has_flag(fact, LINUX_CLONE_FILES) ? CALL_OWNS_DESCRIPTORS : 0) |
		(has_flag(fact, LINUX_CLONE_FS | LINUX_CLONE_IMPLYING_FS) ? CALL_OWNS_DIRECTORY
									  : 0);
	return true;
}

/* clang-format off */
#define FD MAY_HAVE(call.fd, "fd|fildes|oldfd|ufd|epfd|in_fd|fd_in|fdin")
#define AT MAY_HAVE(call.fd, "dfd")
#define OTHER(paths) MAY_HAVE(call.other, paths)
#define FLAGS(paths) MAY_HAVE(call.flags, paths)
#define ARGUMENT(paths) MAY_HAVE(call.argument, paths)
#define SOCKET {OTHER("family"), FLAGS("type"), ARGUMENT("protocol")}, finish_socket
/* A call that has no flags, one that has them, and one that always closes on exec. */
#define PLAIN(file) {{0}}, NULL, CALL_OUTLIVES_EXEC, file
#define FLAGGED(file) {FLAGS("flags")}, linux_finish_descriptor, 0, file
#define CLOSING(file) {{0}}, NULL, 0, file

/*
 * A number is that of a call which LTTng records as `unknown` in some release. From 424 on they are
 * the same everywhere. The others are of x86-64 or arm64, and LTTng knows by name what they mean on
 * its other architectures.
 */
static const struct call_rule rules[] = {
	{" read readv pread64 preadv preadv2 recv recvfrom recvmsg 286 327 ", CALL_READS, {FD}},
	{" write writev pwrite64 pwritev pwritev2 send sendto sendmsg 287 328 ", CALL_WRITES, {FD}},
	{" recvmmsg recvmmsg_time32 recvmmsg_time64 ", CALL_READS, {FD}, NULL, CALL_COUNTS_MESSAGES},
	{" sendmmsg ", CALL_WRITES, {FD}, NULL, CALL_COUNTS_MESSAGES},
	{" fsync fdatasync sync_file_range sync_file_range2 syncfs sync msync ", CALL_SYNCS, {FD}},
	{" sendfile sendfile64 splice tee copy_file_range 285 326 ", CALL_COPIES,
	 {FD, OTHER("out_fd|fd_out|fdout")}},
	{" mmap mmap2 mmap_pgoff ", CALL_USES, {FD, FLAGS("flags")}, finish_map},
	{" newfstatat fstatat64 statx ", CALL_USES, {AT}, finish_stat},

	{" open openat openat2 ", CALL_OPENS, {AT, FLAGS("flags")}, finish_path},
	{" creat ", CALL_OPENS, {{0}}, finish_path, CALL_OUTLIVES_EXEC},
	{" open_by_handle_at mq_open pidfd_getfd 437 438 ", CALL_OPENS},
	{" pipe ", CALL_CREATES_PAIR, PLAIN("pipe:")},
	{" pipe2 ", CALL_CREATES_PAIR, FLAGGED("pipe:")},
	{" socketpair ", CALL_CREATES_PAIR, SOCKET},
	{" socket ", CALL_CREATES, SOCKET},
	{" accept ", CALL_ACCEPTS, {FD}, NULL, CALL_OUTLIVES_EXEC},
	{" accept4 ", CALL_ACCEPTS, {FD, FLAGS("flags")}, linux_finish_descriptor},
	{" connect ", CALL_CONNECTS, {FD, OTHER("family"), ARGUMENT("dport")}, finish_connect},
	{" memfd_create 319 ", CALL_CREATES, {FLAGS("flags")}, finish_low_flag, 0, "memfd:"},
	{" eventfd ", CALL_CREATES, PLAIN("anon_inode:[eventfd]")},
	{" eventfd2 ", CALL_CREATES, FLAGGED("anon_inode:[eventfd]")},
	{" epoll_create ", CALL_CREATES, PLAIN("anon_inode:[eventpoll]")},
	{" epoll_create1 ", CALL_CREATES, FLAGGED("anon_inode:[eventpoll]")},
	{" signalfd ", CALL_CREATES, PLAIN("anon_inode:[signalfd]")},
	{" signalfd4 ", CALL_CREATES, FLAGGED("anon_inode:[signalfd]")},
	{" inotify_init ", CALL_CREATES, PLAIN("anon_inode:inotify")},
	{" inotify_init1 ", CALL_CREATES, FLAGGED("anon_inode:inotify")},
	{" timerfd_create ", CALL_CREATES, FLAGGED("anon_inode:[timerfd]")},
	{" userfaultfd 323 ", CALL_CREATES, FLAGGED("anon_inode:[userfaultfd]")},
	{" fanotify_init ", CALL_CREATES, {FLAGS("flags")}, finish_low_flag, 0, "anon_inode:[fanotify]"},
	{" perf_event_open ", CALL_CREATES, CLOSING("anon_inode:[perf_event]")},
	{" io_uring_setup 425 ", CALL_CREATES, CLOSING("anon_inode:[io_uring]")},
	{" pidfd_open 434 ", CALL_CREATES, CLOSING("anon_inode:[pidfd]")},

	{" dup dup2 ", CALL_DUPLICATES, {FD, OTHER("newfd")}, NULL, CALL_OUTLIVES_EXEC},
	{" dup3 ", CALL_DUPLICATES, {FD, OTHER("newfd"), FLAGS("flags")}, linux_finish_descriptor},
	{" fcntl fcntl64 ", CALL_USES, {FD, ARGUMENT("cmd"), FLAGS("arg")}, finish_fcntl},
	{" ioctl ", CALL_USES, {FD, ARGUMENT("cmd")}, finish_ioctl},
	{" close ", CALL_CLOSES, {FD}},
	{" close_range 436 ", CALL_CLOSES_RANGE, {FD, OTHER("max_fd"), FLAGS("flags")}, finish_close_range},

	{" chdir ", CALL_CHANGES_DIRECTORY, {{0}}, finish_path},
	{" fchdir ", CALL_CHANGES_DIRECTORY, {FD}, NULL, 0, "."},
	{" clone ", CALL_CLONES, {FLAGS("flags|clone_flags")}, finish_clone},
	{" clone3 435 ", CALL_CLONES},
	{" unshare ", CALL_UNSHARES, {FLAGS("unshare_flags")}, finish_unshare},
	{" execve execveat 322 ", CALL_EXECUTES},
};

static const struct call_rule any_call = {"", CALL_USES, {FD}};

static const struct fact_field result = MAY_HAVE(call.result, "ret"),
	pair[] = {OTHER("fildes[0]|socket[0]"), ARGUMENT("fildes[1]|socket[1]")},
	peer[] = {OTHER("family"), ARGUMENT("sport")},
	number = NEED(call.match, "id"),
	arguments[] = {MAY_HAVE(call.fd, "args[0]"), OTHER("args[1]"), ARGUMENT("args[2]")};
/* clang-format on */

static const struct call_rule *find_rule(const char *name)
{
	char word[32];

	snprintf(word, sizeof(word), " %s ", name);
	for (size_t i = 0; strlen(name) + 3 <= sizeof(word) && i < G_N_ELEMENTS(rules); i++)
		if (strstr(rules[i].names, word))
			return &rules[i];
	return &any_call;
}

/* A call that LTTng does not know has only its number. Each of these is a sigreturn somewhere. */
static bool finish_unknown_call(struct fact *fact, struct fact_input *input)
{
	struct call_fact *call = &fact->call;
	int64_t id = call->match;
	/* The lowest number in the rules. */
	bool may_have_rule = id >= 285 && input->binding->data;

	fact->name = fact_input_decimal(input, id);
	call->match = input->binding->initial.call.match;
	if (id == 15 || id == 119 || id == 139 || id == 173)
		call->traits |= CALL_RETURNS_UNSEEN;

	const char *name = (const char *)string_table_text(input->strings, fact->name).data;
	const struct call_rule *rule = may_have_rule && name ? find_rule(name) : &any_call;

	call->effect = rule->effect;
	if (fact->kind == FACT_CALL_EXIT)
		return true;
	if (rule == &any_call || rule->effect == CALL_CREATES || !rule->fields[0].paths)
		call->fd = NO_DESCRIPTOR;
	if (rule->file)
		fact->other_name = fact_input_string(input, bytes_of(rule->file));
	if (rule->effect == CALL_COPIES)
		call->other = call->argument;
	if (rule->finish == finish_low_flag || rule->finish == finish_close_range)
		call->flags = rule->finish == finish_low_flag ? call->other : call->argument;
	return !rule->finish || rule->finish(fact, input);
}

static void add_fields(struct fact_binding *binding, struct event_class *class,
		       const struct fact_field *fields, size_t count)
{
	for (size_t i = 0; i < count && fields[i].paths; i++)
		fact_binding_add_field(binding, class, &fields[i]);
}

static void bind_extras(struct fact_binding *binding, struct event_class *class)
{
	static const char *const names[EXTRA_COUNT] = {"payload.filename", "payload.v4addr",
						       "payload.v6addr"};
	const struct program *program = program_for_class(class);

	binding->data = g_ptr_array_new_with_free_func(g_free);
	binding->free_data = (GDestroyNotify)g_ptr_array_unref;
	for (size_t i = 0; i < EXTRA_COUNT; i++) {
		g_autofree struct field_path *path =
			program->error ? NULL : field_path_new(program, names[i]);

		if (!path && i == EXTRA_PATH && !program->error)
			path = field_path_new(program, "payload.pathname");

		bool fits = path &&
			    (i == EXTRA_PATH ? node_is_text(path->node)
					     : path->node->class->kind == FIELD_ARRAY &&
						       node_is_small_integer(path->node->children));

		g_ptr_array_add(binding->data, fits ? g_steal_pointer(&path) : NULL);
	}
}

/* On an architecture for which LTTng has no names at all, a number may mean anything. */
static bool has_named_calls(const struct event_class *class)
{
	FOR_EACH (const struct event_class, other, class->stream_class->events)
		if (other->name && g_str_has_suffix(other->name, "_close") &&
		    g_str_has_prefix(other->name, "sys"))
			return true;
	return false;
}

static void bind_exit(struct fact_binding *binding, struct event_class *class)
{
	enum call_effect effect = binding->initial.call.effect;

	fact_binding_add_field(binding, class, &result);
	if (effect == CALL_CREATES_PAIR || effect == CALL_ACCEPTS)
		add_fields(binding, class, effect == CALL_ACCEPTS ? peer : pair, 2);
	binding->finish = effect == CALL_ACCEPTS    ? finish_accept_exit
			  : effect == CALL_CONNECTS ? finish_connect_exit
						    : NULL;
}

bool linux_bind_call(struct fact_binding *binding, struct event_class *class)
{
	const char *name = binding->stem;
	const struct call_rule *rule = g_ascii_isdigit(*name) ? &any_call : find_rule(name);
	struct fact *initial = &binding->initial;
	bool is_entry = initial->kind == FACT_CALL_ENTRY;

	initial->call.match = *name ? (int64_t)initial->name : NO_VALUE;
	initial->call.effect = rule->effect;
	initial->call.traits = is_entry ? rule->traits : 0;
	if (g_str_equal(name, "exit") || g_str_equal(name, "exit_group"))
		initial->call.traits = CALL_ENDS_THREAD;
	else if (g_str_has_suffix(name, "sigreturn"))
		initial->call.traits = CALL_RETURNS_UNSEEN;
	if (is_entry) {
		bool takes_path = rule->effect == CALL_OPENS || g_str_equal(name, "chdir");

		initial->call.fd =
			takes_path && !strstr(name, "openat") ? CURRENT_DIRECTORY : NO_DESCRIPTOR;
		binding->finish = rule->finish;
		add_fields(binding, class, rule->fields, MAX_CALL_FIELDS);
		if (rule->file)
			initial->other_name =
				string_table_add(binding->strings, NULL, bytes_of(rule->file));
	} else {
		bind_exit(binding, class);
	}
	if (g_str_equal(name, "unknown") && fact_binding_add_field(binding, class, &number)) {
		add_fields(binding, class, arguments, is_entry ? G_N_ELEMENTS(arguments) : 0);
		binding->finish = finish_unknown_call;
		binding->data = GINT_TO_POINTER(has_named_calls(class));
	} else if (binding->finish) {
		bind_extras(binding, class);
	} else if (rule->effect <= CALL_SYNCS && *name) {
		initial->size = offsetof(struct fact, call.other);
	}
	binding->reads_only_for_files = binding->finish != finish_unknown_call;
	return true;
}
