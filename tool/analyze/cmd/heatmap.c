// SPDX-License-Identifier: GPL-2.0
/* iolat heatmap */
#include "analysis/layers.h"
#include "base/tick.h"
#include "cmd/analyzer.h"
#include "view/heatmap.h"

#define WATERFALL_LINES 60
#define MAX_LINES_ASKED 100000
#define MAX_NAMED 4

struct args {
	struct input_args input;
	struct style style;
	struct heat_plan plan;
	bool bottom;
	const char *output;
};

static const char *axis_choices(unsigned int i)
{
	return i < NR_AXES ? axis_table[i].name : NULL;
}

static const char *hue_choices(unsigned int i)
{
	static const char *const names[NR_HUE_BY + 1] = { "none", "device", "op", "host" };

	return names[i];
}

static const char *scale_choices(unsigned int i)
{
	static const char *const names[] = { "", [SCALE_LOG] = "log", [SCALE_LINEAR] = "linear",
					     NULL };

	return names[i];
}

static const char *parse_axis(const char *text, void *member)
{
	if (!strcasecmp(text, "util") || !strcasecmp(text, "utilisation"))
		text = axis_table[AXIS_UTILIZATION].name;
	return parse_choice(text, axis_choices, member);
}

static const char *parse_min(const char *text, void *member)
{
	return parse_time(text, member);
}

static const char *parse_max(const char *text, void *member)
{
	return parse_time(text, member) ?: (*(uint64_t *)member ? NULL : "it is 0");
}

static const struct option_def options[] = {
	{ 'o', "output", ARG(output), "FILE", "write an SVG picture, in place of text",
	  parse_path },
	{ 0, "axis", ARG(plan.axis), "AXIS", "draw", parse_axis, axis_choices },
	{ 0, "phase", ARG(plan.phase), "PHASE", "the time to draw:", .choices = phase_choices },
	OP_OPTION(plan.ops),
	{ 0, "by", ARG(plan.by), "WHAT", "colour the cells by", .choices = hue_choices },
	{ 0, "scale", ARG(plan.scale), "SCALE",
	  "the scale of the axis:", .choices = scale_choices },
	{ 0, "shade", ARG(plan.shade), "SCALE",
	  "the scale of the shading:", .choices = scale_choices },
	{ 0, "min", ARG(plan.min), "TIME",
	  "the start of the axis; faster I/O goes to an overflow row", parse_min },
	{ 0, "max", ARG(plan.max), "TIME",
	  "the end of the axis; slower I/O goes to an overflow row", parse_max },
	{ 'v', NULL, ARG(bottom), NULL, "the disks at the bottom of each stack, not its top" },
	{ 'p', NULL, ARG(style.exact), NULL, "exact numbers, with times in ns" },
	INPUT_OPTIONS,
	{},
};

struct job {
	const struct args *args;
	struct input input;
	struct view view;
	struct heat heat;
	struct waterfall waterfall;
	struct selection *layer; /* of the total; the disks to draw are selected */
};

static void complete_args(struct args *args, int nr_devices)
{
	struct heat_plan *plan = &args->plan;

	if (plan->axis != AXIS_LATENCY && (plan->min || plan->max || plan->scale || plan->phase))
		usage_error("--min, --max, --scale and --phase go with the latency axis");
	if (plan->axis >= AXIS_OFFSET && (plan->ops || plan->by == HUE_OP))
		usage_error("%s is not kept for each op", axis_table[plan->axis].name);
	if (plan->axis == AXIS_CPU && (nr_devices || args->bottom || plan->by == HUE_DEVICE))
		usage_error(
			"CPUs belong to no device, so devices, -v and --by device do not apply");
	if (plan->axis == AXIS_SIZE && plan->ops & FSYNC_OP)
		usage_error("fsync has no size");
	check_ops(plan->ops, plan->phase, true);
	if (plan->max && plan->min >= plan->max)
		usage_error("--min must be below --max");
	output_check_kind(args->output, ".svg");

	plan->ops = plan->ops ?: BLOCK_OPS;
	args->bottom |= plan->axis == AXIS_UTILIZATION;
}

/* Choose the layer from all I/O so far. Returns how many disks beneath the layer are left out. */
static size_t choose_layer(struct job *job)
{
	job->layer = input_total(&job->input);
	if (job->args->plan.axis == AXIS_CPU)
		return 0;
	return stack_select_layer(job->layer, job->args->bottom);
}

/* The allocated names of the disks, for the picture's title. */
static char *subject_of(const struct selection *layer)
{
	__autofree char *names = NULL;
	size_t count = 0;

	for_each_selected(entry, layer)
		text_append(&names, "%s%s", count++ ? ", " : "", entry->disk->label);
	return count > MAX_NAMED ? xformat("%zu devices", count) :
				   xstrdup(names ?: "no active device");
}

/* The same for the hosts whose CPUs are drawn. */
static char *hosts_of(const struct selection *layer)
{
	size_t count = layer->interval->cpus.count;

	if (count > 1)
		return xformat("%zu hosts", count);
	if (count && layer->interval->cpus.hosts->host)
		return xstrdup(layer->interval->cpus.hosts->host);
	return xstrdup(layer->interval->nr_samples ? layer->interval->samples->disk->host :
						     "this host");
}

static void write_svg(struct job *job)
{
	__autofree char *subject =
		(job->heat.plan.axis == AXIS_CPU ? hosts_of : subject_of)(job->layer);
	FILE *out;

	if (!job->heat.nr_columns)
		fail("nothing was counted, so there is no picture");
	heat_fit(&job->heat, SVG_SLOTS, false);
	out = output_open(job->args->output, output_usual_mode(), &job->input.source->query);
	view_svg(out, &job->heat, subject);
	output_close(out);
}

/* Draw the columns that have been gathered. The first call sets the axis and the shades. */
static void draw_lines(struct job *job, bool more_follow)
{
	struct heat *heat = &job->heat;

	if (!job->waterfall.heat) {
		heat_fit(heat, waterfall_slots(), more_follow);
		if (more_follow && axis_is_busy(heat->plan.axis))
			heat->peak = (double)(heat->plan.axis == AXIS_CPU ?
						      heat->columns->hues->count :
						      job->layer->count);
		job->waterfall = (struct waterfall){ &job->view, heat };
	}
	waterfall_print(&job->waterfall);
	flush_output();
	heat_clear(heat);
}

/* Merge columns, so that a long run keeps a bounded number of them. */
static void bound_columns(struct heat *heat)
{
	size_t count = heat->nr_columns;

	if (count > 1 &&
	    heat->columns[count - 2].span_ns + heat->columns[count - 1].span_ns / 2 < heat->step_ns)
		heat_join(heat, count - 2);
	if (heat->nr_columns <= SVG_COLUMNS)
		return;
	for (size_t i = 0; i + 1 < heat->nr_columns; i++)
		heat_join(heat, i);
	heat->step_ns *= 2;
}

/* A picture has one time axis, so all of it follows the clock when that is set. */
static void follow_clock(struct heat *heat, int64_t step_ns)
{
	if (!step_ns)
		return;
	note("the clock was set; times now follow the new clock");
	for (size_t i = 0; i < heat->nr_columns; i++) {
		struct heat_column *column = &heat->columns[i];

		column->start_ns = MAX((int64_t)column->start_ns + step_ns, 1);
		column->end_ns = MAX((int64_t)column->end_ns + step_ns, 2);
	}
}

/* A range with an end is drawn once it has been read, so its hues and its size can be planned. */
static void plan_range(struct job *job, struct schedule schedule)
{
	const struct source *source = job->input.source;
	unsigned int most = job->args->output ? 4 * SVG_COLUMNS : MAX_LINES_ASKED;
	uint64_t columns =
		(source->end_ns - source->start_ns) / MAX(schedule.interval_ns, source->sampled_ns);

	if (schedule.interval_ns && MIN(columns, schedule.count) > most)
		usage_error("that is more than %u columns; give a longer interval, or none", most);
	if (job->heat.plan.axis != AXIS_CPU)
		heat_rank_hues(&job->heat, job->layer);
	else if (!job->layer->interval->cpus.count)
		fail("no CPUs were recorded in that time; recordings of format 1 have none");
}

static void draw(struct job *job, struct schedule schedule)
{
	bool svg = job->args->output, endless = !job->input.source->end_ns;
	struct pace pace = { schedule.interval_ns, svg ? SVG_COLUMNS : WATERFALL_LINES };
	const struct interval *interval = &job->input.latest.interval;
	unsigned int figures = figures_for(job->heat.plan.ops, job->heat.plan.phase);

	if (!endless) {
		plan_range(job, schedule);
	} else if (svg) {
		catch_stop_signals();
		if (schedule.count == UINT64_MAX)
			note("sampling; press Ctrl-C to write the picture");
	}

	job->heat.step_ns = input_start(&job->input, pace, schedule.count);
	while (input_next(&job->input)) {
		follow_clock(&job->heat, interval->clock_step_ns);
		if (interval->uncounted)
			continue;
		if (endless) {
			choose_layer(job);
			view_missing(&job->view, &job->input.latest.disks, figures);
		}
		heat_add(&job->heat, interval, job->layer);
		if (endless && svg)
			bound_columns(&job->heat);
		else if (endless)
			draw_lines(job, true);
	}

	input_unlock(&job->input);
	if (!endless)
		view_missing(&job->view, job->layer, figures);
	if (svg)
		write_svg(job);
	else if (job->heat.nr_columns)
		draw_lines(job, false);
}

static int run(void *data, struct operands operands)
{
	struct args *args = data;
	struct schedule schedule = take_schedule(&operands);
	struct job job = { args, .view = view_for(stdout, args->style) };
	enum axis_kind axis = args->plan.axis;
	struct query query = {
		.whole_stack = true,
		.host = axis == AXIS_CPU,
		.busy_time = axis == AXIS_UTILIZATION,
		.breakdowns = axis == AXIS_OFFSET ? BIT(IOLAT_BY_OFFSET) : 0,
		.lease = axis != AXIS_OFFSET ? LEASE_NONE :
			 args->bottom	     ? LEASE_BOTTOM :
					       LEASE_SELECTED,
		.fsync = args->plan.ops & FSYNC_OP ? FSYNC_ASKED_FOR : FSYNC_AS_IT_IS,
		.warnings = axis == AXIS_CPU ? WARN_MODULE : WARN_DISKS,
		.patient = true,
	};
	size_t beneath;

	complete_args(args, operands.count);
	job.heat = heat_of(args->plan);
	input_open(&job.input, query, &args->input, operands);
	beneath = choose_layer(&job);
	if (beneath)
		note("leaving out %zu %s beneath the others, so that no I/O counts twice; -v draws the bottom layer",
		     beneath, beneath == 1 ? "device" : "devices");
	draw(&job, schedule);

	if (job.heat.left_out > 0)
		note("%" PRId64 " I/Os have no %s%s, and are not drawn%s", job.heat.left_out,
		     axis ? axis_table[axis].name : phase_table[args->plan.phase].name,
		     axis ? "" : " time",
		     query.lease && !job.input.source->can_lease ?
			     "; offsets are recorded where by_offset is 1" :
			     "");
	heat_clear(&job.heat);
	return input_close(&job.input);
}

const struct command heatmap_command = {
	.name = "heatmap",
	.usage = "[-o FILE.svg] [options] [device...] [interval [count]]",
	.summary = "Draw a heat map over time, on the terminal or as a picture.",
	COMMAND_OF_THIS_FILE,
};
