/*
 * Writes a kernel trace of any size whose switches, wake-ups and system calls agree with each
 * other. Threads form pipelines and wake their neighbours; timers wake any of them. Now and then a
 * thread forks its successor and exits. The same arguments always give the same bytes.
 */
#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CPUS 4
#define STAGES 4
#define PLACES (8 * STAGES)
#define PACKET_BYTES (256 << 10)
#define MAX_EVENT_BYTES 128
#define COMM_BYTES 16

enum {
	SWITCH,
	WAKING,
	FORK,
	TIMER_ENTRY,
	TIMER_EXIT,
	FIRST_CALL
};

static const char *const classes[][2] = {
	{"sched_switch",
	 "text prev_comm; s32 prev_tid; s32 prev_state; text next_comm; s32 next_tid;"},
	{"sched_waking", "text comm; s32 tid;"},
	{"sched_process_fork", "s32 parent_tid; text child_comm; s32 child_tid; s32 child_pid;"},
	{"timer_hrtimer_expire_entry", ""},
	{"timer_hrtimer_expire_exit", ""},
	{"syscall_entry_read", "s32 fd;"},
	{"syscall_exit_read", "s32 ret;"},
	{"syscall_entry_write", "s32 fd;"},
	{"syscall_exit_write", "s32 ret;"},
};

static const char frame[] =
	"/* CTF 1.8 */\n"
	"typealias integer { size = 8; } := u8;\n"
	"typealias integer { size = 32; signed = true; } := s32;\n"
	"typealias integer { size = 64; } := u64;\n"
	"typedef integer { size = 8; encoding = UTF8; } text[16];\n"
	"trace { major = 1; minor = 8; byte_order = le; };\n"
	"clock { name = c; freq = 1000000000; offset_s = 1700000000; };\n"
	"typealias integer { size = 64; map = clock.c.value; } := time;\n"
	"stream { event.header := struct { u8 id; time timestamp; };\n"
	"  packet.context := struct { time timestamp_begin; time timestamp_end;\n"
	"    u64 content_size; u64 packet_size; u64 cpu_id; }; };\n";

static const char comms[STAGES + 1][COMM_BYTES] = {"find", "grep", "sort", "gzip", "swapper"};

struct thread {
	int tid, stage;
	int call; /* the class of its entry, or 0 */
	bool sleeps;
};

struct cpu {
	FILE *file;
	struct thread *thread;
	uint64_t packet_begin;
	size_t used;
	uint8_t events[PACKET_BYTES];
};

static struct thread threads[PLACES], idle = {.stage = STAGES}, *run_queue[PLACES];
static struct cpu cpus[CPUS];
static uint64_t now, event_count, queued, dequeued;
static int last_tid;

static unsigned draw(unsigned range)
{
	static uint64_t state;

	state = state * 6364136223846793005U + 1442695040888963407U;
	return (state >> 33) % range;
}

static void put(struct cpu *cpu, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		cpu->events[cpu->used++] = value >> 8 * i;
}

static void put_thread(struct cpu *cpu, const struct thread *thread)
{
	memcpy(cpu->events + cpu->used, comms[thread->stage], COMM_BYTES);
	cpu->used += COMM_BYTES;
	put(cpu, thread->tid, 4);
}

static void write_packet(struct cpu *cpu)
{
	uint64_t head[] = {cpu->packet_begin, now, 0, 0, cpu - cpus};

	head[2] = head[3] = 8 * (sizeof(head) + cpu->used);
	for (size_t i = 0; i < sizeof(head); i++)
		putc((uint8_t)(head[i / 8] >> i % 8 * 8), cpu->file);
	fwrite(cpu->events, 1, cpu->used, cpu->file);
	cpu->packet_begin = now;
	cpu->used = 0;
}

static void begin_event(struct cpu *cpu, int class)
{
	if (cpu->used + MAX_EVENT_BYTES > PACKET_BYTES)
		write_packet(cpu);
	put(cpu, class, 1);
	put(cpu, now += 1 + draw(2000), 8);
	event_count++;
}

static void enqueue(struct thread *thread)
{
	run_queue[queued++ % PLACES] = thread;
}

static void switch_from(struct cpu *cpu, const struct thread *thread, int state)
{
	cpu->thread = dequeued < queued ? run_queue[dequeued++ % PLACES] : &idle;
	begin_event(cpu, SWITCH);
	put_thread(cpu, thread);
	put(cpu, state, 4);
	put_thread(cpu, cpu->thread);
}

static void wake(struct cpu *cpu, struct thread *thread)
{
	if (!thread->sleeps)
		return;
	begin_event(cpu, WAKING);
	put_thread(cpu, thread);
	thread->sleeps = false;
	enqueue(thread);
}

static void replace(struct cpu *cpu, struct thread *thread)
{
	const int dead = 32;
	struct thread parent = *thread;

	*thread = (struct thread){++last_tid, parent.stage};
	begin_event(cpu, FORK);
	put(cpu, parent.tid, 4);
	put_thread(cpu, thread);
	put(cpu, thread->tid, 4);
	enqueue(thread);
	switch_from(cpu, &parent, dead);
}

static void step(struct cpu *cpu, bool wants_thread)
{
	struct thread *thread = cpu->thread;
	unsigned choice = draw(100);

	if (choice < 2) {
		begin_event(cpu, TIMER_ENTRY);
		wake(cpu, &threads[draw(PLACES)]);
		begin_event(cpu, TIMER_EXIT);
	} else if (thread == &idle || choice < 4) {
		if (dequeued == queued)
			return;
		switch_from(cpu, thread, 0);
		if (thread != &idle)
			enqueue(thread);
	} else if (!thread->call && wants_thread) {
		replace(cpu, thread);
	} else if (!thread->call) {
		begin_event(cpu, thread->call = FIRST_CALL + 2 * (int)draw(2));
		put(cpu, draw(3), 4);
	} else if (choice < 12) {
		thread->sleeps = true;
		switch_from(cpu, thread, 1);
	} else if (choice < 30 && thread->stage < STAGES - 1) {
		wake(cpu, thread + 1);
	} else {
		begin_event(cpu, thread->call + 1);
		put(cpu, draw(4096), 4);
		thread->call = 0;
	}
}

static FILE *create(const char *name)
{
	FILE *file = fopen(name, "wb");

	if (!file)
		err(1, "%s", name);
	return file;
}

static void finish(FILE *file)
{
	if (ferror(file) || fclose(file))
		err(1, "cannot write");
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: pipelines DIRECTORY EVENTS THREADS");
	if (chdir(argv[1]))
		err(1, "%s", argv[1]);

	uint64_t events = strtoull(argv[2], NULL, 10), lives = strtoull(argv[3], NULL, 10);
	FILE *metadata = create("metadata");

	fputs(frame, metadata);
	for (size_t id = 0; id < sizeof(classes) / sizeof(*classes); id++)
		fprintf(metadata, "event { name = %s; id = %zu; fields := struct { %s }; };\n",
			classes[id][0], id, classes[id][1]);
	finish(metadata);
	for (int place = 0; place < PLACES; place++) {
		threads[place] = (struct thread){++last_tid, place % STAGES};
		enqueue(&threads[place]);
	}
	for (int number = 0; number < CPUS; number++) {
		cpus[number].file = create((char[]){'c', 'p', 'u', (char)('0' + number), '\0'});
		cpus[number].thread = &idle;
	}
	while (event_count < events)
		step(&cpus[draw(CPUS)], last_tid * events < lives * event_count);
	for (int number = 0; number < CPUS; number++) {
		write_packet(&cpus[number]);
		finish(cpus[number].file);
	}
	return 0;
}
