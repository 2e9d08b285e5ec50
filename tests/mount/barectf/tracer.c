/*
 * A barectf platform that writes its packets to standard output.
 */
#include <stdio.h>

#include "barectf.h"

static struct barectf_board_ctx context;
static uint8_t packet[256];
static uint64_t ticks;

static uint64_t read_clock(void *unused)
{
	(void)unused;
	return ticks += 7;
}

static int is_full(void *unused)
{
	(void)unused;
	return 0;
}

static void open_packet(void *board)
{
	barectf_board_open_packet(board);
}

static void close_packet(void *board)
{
	barectf_board_close_packet(board);
	fwrite(packet, 1, sizeof(packet), stdout);
}

int main(void)
{
	struct barectf_platform_callbacks callbacks = {.rtc_clock_get_value = read_clock,
						       .is_backend_full = is_full,
						       .open_packet = open_packet,
						       .close_packet = close_packet};

	barectf_init(&context, packet, sizeof(packet), callbacks, &context);
	open_packet(&context);
	for (int i = 0; i < 1000; i++) {
		barectf_board_trace_sample(&context, i % 8, (int16_t)(i - 500), i / 7.0, i % 4);
		barectf_board_trace_note(&context, i % 2 ? "odd \"one\"" : "even", i % 4,
					 (const uint8_t *)"abc");
	}
	if (barectf_packet_is_open(&context) && !barectf_packet_is_empty(&context))
		close_packet(&context);
	return 0;
}
