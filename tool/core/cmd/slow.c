// SPDX-License-Identifier: GPL-2.0
/* iolat slow */
#include "cmd/input.h"
#include "view/report.h"

struct args {
	struct input_args input;
	struct style style;
	bool follow;
	bool stuck;
	enum iolat_phase phase;
	unsigned int ops;
};

/* The threshold applies to the total and the full time. A wait is listed by its full time. */
static const char *ring_phase_choices(unsigned int i)
{
	return i < IOLAT_NR_ALL_PHASES && !(BIT(i) & (TOTAL_PHASE | WAIT_PHASES)) ?
		       "" :
		       phase_choices(i);
}

static const struct option_def options[] = {
	{ 0, "follow", ARG(follow), NULL, "go on printing outliers as they happen" },
	{ 0, "stuck", ARG(stuck), NULL, "list the I/O that is stuck now, oldest first" },
	{ 0, "phase", ARG(phase), "PHASE",
	  "the time that was slow:", .choices = ring_phase_choices },
	OP_OPTION(ops),
	STYLE_OPTIONS,
	INPUT_OPTIONS,
	{},
};

struct job {
	struct input input;
	struct view view;
	enum io_listing listing;
	enum iolat_ring ring;
	unsigned int ops;
	bool counted; /* outliers were counted or are unknown, so do not claim that there were none */
};

/* Outliers that were dropped before one that is left out may have been of any op. */
static struct io_list of_chosen_ops(const struct job *job, const struct io_list *list)
{
	struct io_list chosen = { .unknown = list->unknown, .nr_unknown = list->nr_unknown };

	for (size_t i = 0; i < list->count; i++) {
		const struct io *io = &list->ios[i];

		if (job->ops & BIT(io->op))
			*APPEND(chosen.ios, chosen.count) = *io;
		else if (io->dropped)
			note("%s: %" PRIu64 " more outliers were counted but dropped", io->label,
			     io->dropped);
	}
	return chosen;
}

static void print_ios(struct io_list *list, void *data)
{
	struct job *job = data;
	struct io_list chosen;

	input_unlock(&job->input);
	chosen = of_chosen_ops(job, list);
	if (chosen.count || !job->counted)
		view_ios(&job->view, &chosen, job->listing, job->ring);
	free(chosen.ios);
	flush_output();
}

static void remark_on_full_outliers(const struct view *view, const struct selection *disks)
{
	for_each_selected(entry, disks) {
		uint64_t total = sample_outliers(entry->sample, IOLAT_RING_TOTAL);
		uint64_t full = sample_outliers(entry->sample, IOLAT_RING_FULL);

		if (full > total && ops_that_waited(entry->sample, BLOCK_OPS))
			view_remark(
				view, entry->disk->label,
				"%" PRIu64
				" more were slow with their waits; see 'iolat slow --phase full'",
				full - total);
	}
}

static void print_outliers(struct job *job, enum iolat_phase phase)
{
	struct source *source = job->input.source;
	const struct selection *disks = input_total(&job->input);
	unsigned int figure = job->ring == IOLAT_RING_FSYNC ? HAS_FSYNC : HAS_WAITS;
	bool timed = job->ring == IOLAT_RING_TOTAL, any = false;

	for_each_selected(entry, disks) {
		any |= sample_outliers(entry->sample, job->ring) > 0;
		timed |= entry->sample->figures & figure;
	}
	/* If no disk can have had outliers in the ring, an empty list would be a false comfort. */
	job->counted = job->listing == LIST_OUTLIERS && (any || !timed);
	source->ops->outliers(source, print_ios, job);
	if (job->input.messages.error)
		input_unlock(&job->input);
	view_missing(&job->view, disks, figures_for(job->ops, phase));
	if (job->ring == IOLAT_RING_TOTAL)
		remark_on_full_outliers(&job->view, disks);
	/* An I/O becomes an outlier only when it completes, so the stuck ones are mentioned too. */
	view_stuck(&job->view, disks);
	flush_output();
}

static void print_stuck(struct job *job)
{
	struct source *source = job->input.source;

	source->ops->stuck(source, print_ios, job);
	/* A device that is not running can hold its submitters up with nothing in flight. */
	view_stopped(&job->view, input_total(&job->input));
}

static int run(void *data, struct operands operands)
{
	struct args *args = data;
	struct job job = { .view = view_for(stdout, args->style) };
	struct query query = { .containers = !args->stuck, .warnings = WARN_DISKS };
	struct source *source;

	check_ops(args->ops, args->phase, true);
	if (args->stuck && (args->phase || args->ops & FSYNC_OP))
		usage_error("--stuck does not go with --phase or with fsync");
	if (args->follow && args->stuck)
		usage_error("choose one of --follow and --stuck");
	job.listing = args->stuck ? LIST_STUCK : args->follow ? LIST_STREAM : LIST_OUTLIERS;
	job.view.style.header_once = true;

	job.ops = args->ops ?: BLOCK_OPS;
	if (args->phase)
		job.ring = IOLAT_RING_FULL;
	if (job.ops == FSYNC_OP) {
		job.ring = IOLAT_RING_FSYNC;
		query.fsync = args->follow ? FSYNC_ASKED_FOR : FSYNC_AS_IT_IS;
	}
	query.rings = BIT(job.ring);
	source = input_open(&job.input, query, &args->input, operands);
	if ((args->follow && !source->ops->wait_for_outliers) ||
	    (args->stuck && !source->ops->stuck))
		usage_error(
			"%s needs a running module; for a recording, -q shows how much was stuck",
			args->follow ? "--follow" : "--stuck");

	if (args->stuck)
		print_stuck(&job);
	else
		print_outliers(&job, args->phase);
	while (args->follow) {
		input_unlock(&job.input);
		source->ops->wait_for_outliers(source);
		source->ops->outliers(source, print_ios, &job);
	}
	return input_close(&job.input);
}

const struct command slow_command = {
	.name = "slow",
	.usage = "[--follow | --stuck] [options] [device...]",
	.summary = "List the latest outliers, stream them, or list stuck I/O.",
	.details =
		"An outlier is an I/O that was slower than its threshold; see 'iolat threshold'.\n"
		"With --phase full its waits count too, and --op fsync lists calls of fsync.\n"
		"Seeing single I/Os needs root, except in a recording.\n",
	COMMAND_OF_THIS_FILE,
};
