// SPDX-License-Identifier: GPL-2.0
/* iolat watch */
#include "cmd/analyzer.h"
#include "cmd/input.h"
#include "watch/screen.h"
#include "watch/watch.h"

/* A recording plays at one interval a second, however long its intervals are. */
#define PLAY_NS NSEC_PER_SEC

struct args {
	struct input_args input;
	unsigned int ops;
	enum iolat_phase phase;
};

static const struct option_def options[] = {
	OP_OPTION(ops),
	{ 0, "phase", ARG(phase), "PHASE", "the time to show:", .choices = phase_choices },
	INPUT_OPTIONS,
	{},
};

/* Keys that are typed ahead, as over a slow link, are all acted on before the next drawing. */
static bool take_keys(struct watch *watch, int key)
{
	for (; key != ERR; key = screen_key(0)) {
		if (!watch_press(watch, key, draw_page_height(watch)))
			return false;
		board_arrange(&watch->board, &watch->lens);
	}
	return true;
}

static void interact(struct watch *watch)
{
	uint64_t tick_ns = player_is_live(&watch->player) ? watch->player.step_ns : PLAY_NS;
	uint64_t due_ns = monotonic_ns() + tick_ns;

	for (bool changed = true; !watch->messages.error;) {
		uint64_t now_ns;
		int key;

		if (changed) {
			watch_settle(watch);
			draw_watch(watch);
		}
		key = screen_key(due_ns);
		if (!take_keys(watch, key))
			return;
		changed = key != ERR;
		now_ns = monotonic_ns();
		if (now_ns >= due_ns) {
			due_ns += ((now_ns - due_ns) / tick_ns + 1) * tick_ns;
			changed |= watch_tick(watch);
		}
	}
}

static int run(void *data, struct operands operands)
{
	struct args *args = data;
	struct schedule schedule = take_schedule(&operands);
	struct watch watch = { .lens = { args->ops ?: BLOCK_OPS, args->phase, ORDER_WORST } };
	struct query query = input_query(diagnosis_query, &args->input, operands);

	check_ops(watch.lens.ops, args->phase, true);
	if (schedule.count != UINT64_MAX)
		usage_error("watch takes no count; q ends it");
	screen_check();

	if (watch_start(&watch, &query, schedule.interval_ns)) {
		screen_open();
		interact(&watch);
		screen_close();
	}
	watch_free(&watch);
	messages_print(&watch.messages);
	return EXIT_SUCCESS;
}

const struct command watch_command = {
	.name = "watch",
	.usage = "[options] [device...] [interval]",
	.summary = "Watch the devices on a full screen, worst first, live or recorded.",
	.details = "Press ? for the keys. Processes and single outliers need root.\n",
	COMMAND_OF_THIS_FILE,
};
