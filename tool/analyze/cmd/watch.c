// SPDX-License-Identifier: GPL-2.0
/* iolat watch */
#include "cmd/analyzer.h"
#include "watch/screen.h"
#include "watch/watch.h"

/* A recording plays at one interval a second, however long its intervals are. */
#define PLAY_NS NSEC_PER_SEC
#define NOTICE_NS (10 * NSEC_PER_SEC)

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

static void take_notices(struct watch *watch)
{
	if (monotonic_ns() > watch->notice_until_ns)
		watch->notice_until_ns = 0;
	for_each_item(notice, watch->messages.notices, watch->messages.nr_notices) {
		free(watch->notices[MAX_NOTICES - 1]);
		memmove(watch->notices + 1, watch->notices, (MAX_NOTICES - 1) * sizeof(char *));
		watch->notices[0] = *notice;
		watch->notice_until_ns = monotonic_ns() + NOTICE_NS;
	}
	watch->messages.nr_notices = 0;
}

/* Let one step of time pass. Returns whether the screen has to be drawn again. */
static bool tick(struct watch *watch)
{
	uint64_t shown_ns = watch->frame.end_ns;

	if (!player_tick(watch))
		return watch->messages.nr_notices || watch->notice_until_ns;
	/* After a pause, the history has to catch up. */
	if (watch->frame.start_ns > shown_ns + watch->step_ns / 2)
		board_reread(watch);
	else
		board_add(&watch->frame, watch);
	closeup_follow(watch);
	return true;
}

static void interact(struct watch *watch)
{
	uint64_t tick_ns = watch_is_live(watch) ? watch->step_ns : PLAY_NS;
	uint64_t due_ns = monotonic_ns() + tick_ns, now_ns;

	for (bool changed = true; !watch->messages.error && !watch->quit;) {
		if (changed) {
			board_arrange(watch);
			closeup_aim(watch);
			take_notices(watch);
			draw_watch(watch);
		}
		changed = false;
		/* Keys that are typed ahead, as over a slow link, all come before the next drawing. */
		for (int key = screen_key(due_ns); key != ERR && !watch->quit;
		     key = screen_key(0)) {
			watch_press(watch, key);
			board_arrange(watch);
			changed = true;
		}
		now_ns = monotonic_ns();
		if (now_ns >= due_ns) {
			due_ns += ((now_ns - due_ns) / tick_ns + 1) * tick_ns;
			changed |= tick(watch);
		}
	}
}

static void watch_free(struct watch *watch)
{
	closeup_close(&watch->closeup);
	selection_free(&watch->disks);
	free(watch->tracks);
	free(watch->lines);
	findings_free(&watch->findings);
	interval_free(&watch->frame);
	kept_free(&watch->kept);
	watch->source->ops->close(watch->source);
	for (size_t i = 0; i < MAX_NOTICES; i++)
		free(watch->notices[i]);
}

static int run(void *data, struct operands operands)
{
	struct args *args = data;
	struct schedule schedule = take_schedule(&operands);
	struct watch watch = { args->ops ?: BLOCK_OPS, args->phase, ORDER_WORST };
	struct query query = input_query(diagnosis_query, &args->input, operands);

	check_ops(watch.ops, watch.phase, true);
	if (schedule.count != UINT64_MAX)
		usage_error("watch takes no count; q ends it");
	screen_check();

	watch.source = open_source(&query, &watch.messages);
	if (watch.source) {
		player_start(&watch, schedule.interval_ns);
		board_reread(&watch);
	}
	if (watch.messages.error)
		messages_print(&watch.messages);
	screen_open();
	interact(&watch);
	screen_close();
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
