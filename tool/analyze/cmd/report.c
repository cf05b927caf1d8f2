// SPDX-License-Identifier: GPL-2.0
/* iolat report: choosing what goes on the page, within its size limit. */
#include "cmd/analyzer.h"
#include "view/heatmap.h"
#include "view/page.h"

/* Of a page's 10 MiB, the outliers and the script take what is left by the data. */
#define DATA_BYTES (17 << 19)
/* The most of that for the even columns. The remainder is for the detail of findings. */
#define COLUMNS_BYTES (6 << 20)
#define MIN_COLUMNS 8
/* The recorded intervals that are kept on each side of a moment. */
#define MIN_REACH 3
#define MAX_REACH 30
/* The columns that a moment adds besides: its own, and the rest of its minute and hour. */
#define MOMENT_COLUMNS 4

struct args {
	struct input_args input;
	const char *output;
};

static const struct option_def options[] = {
	{ 'o', "output", ARG(output), "FILE", "the page to write; - is standard output",
	  parse_path },
	INPUT_OPTIONS,
	{},
};

struct job {
	struct page page;
	struct findings findings;
	uint64_t *moments; /* the times around which the page keeps the recorded intervals */
	size_t nr_moments;
	uint64_t reach_ns;
	uint64_t detail_until_ns; /* the end of the last column that was split */
	size_t spare_bytes; /* what is left for detail and baselines */
	size_t widest_bytes; /* of the even columns */
	size_t finding; /* the one whose baseline is being read */
};

static void spend(struct job *job, size_t bytes)
{
	job->spare_bytes -= MIN(bytes, job->spare_bytes);
}

static void weigh_column(const struct interval *interval, void *data)
{
	struct job *job = data;
	size_t bytes = page_pack(&job->page, interval, NULL, NULL) + PAGE_WHO_BYTES;

	job->widest_bytes = MAX(job->widest_bytes, bytes);
	spend(job, bytes);
}

static void add_baseline(const struct interval *interval, void *data)
{
	struct job *job = data;
	json_object *finding = json_object_array_get_idx(job->page.findings, job->finding);

	spend(job, page_pack(&job->page, interval, finding, "baselineColumn"));
}

/* They get at most half of the spare bytes. */
static void add_baselines(struct job *job, struct source *source)
{
	for (size_t kept = job->spare_bytes / 2;
	     job->finding < job->findings.count && job->spare_bytes > kept; job->finding++) {
		const struct finding *finding = &job->findings.list[job->finding];
		struct visit visit = { finding->baseline_start_ns, finding->baseline_end_ns,
				       .who = true, .on_interval = add_baseline, .data = job };

		if (finding->baseline_end_ns)
			source->ops->revisit(source, &visit);
	}
}

/* A time that is within the reach of another costs nothing. */
static void add_moment(struct job *job, const struct source *source, uint64_t ns)
{
	for_each_item(other, job->moments, job->nr_moments)
		if (MAX(ns, *other) - MIN(ns, *other) < MIN_REACH * source->sampled_ns)
			return;
	if (ns > source->start_ns && ns < source->end_ns)
		*APPEND(job->moments, job->nr_moments) = ns;
}

/* The spare bytes go to the worst findings first, and what is left widens their reach. */
static void choose_moments(struct job *job, const struct source *source)
{
	size_t columns = job->spare_bytes / MAX(job->widest_bytes, 1), each;

	for_each_item(finding, job->findings.list, job->findings.count) {
		const uint64_t times[] = { finding->worst_at_ns, finding->figures_start_ns,
					   finding->figures_end_ns, finding->start_ns,
					   finding->end_ns };

		for (size_t i = 0; i < ARRAY_SIZE(times); i++)
			add_moment(job, source, times[i]);
	}
	each = MAX(columns / MAX(job->nr_moments, 1), 2 * MIN_REACH + MOMENT_COLUMNS);
	job->nr_moments = MIN(job->nr_moments, MAX(columns / each, 1));
	job->reach_ns = MIN((each - MOMENT_COLUMNS) / 2, MAX_REACH) * source->sampled_ns;
}

static bool wants_detail(const struct interval *interval, void *data)
{
	struct job *job = data;

	for (size_t i = 0; i < job->nr_moments && job->spare_bytes; i++) {
		if (interval->start_ns < job->moments[i] + job->reach_ns &&
		    job->moments[i] < interval->end_ns + job->reach_ns) {
			job->detail_until_ns = MAX(job->detail_until_ns, interval->end_ns);
			return true;
		}
	}
	return false;
}

static void add_column(const struct interval *interval, void *data)
{
	struct job *job = data;
	size_t bytes = page_pack(&job->page, interval, job->page.columns, NULL);

	if (interval->end_ns <= job->detail_until_ns)
		spend(job, bytes);
}

static void add_columns(struct job *job, struct input *input)
{
	struct source *source = input->source;
	struct page *page = &job->page;
	/* No column has more latencies than the whole range in one, and most have far fewer. */
	size_t column_bytes = page_pack(page, page->disks->interval, NULL, NULL) + PAGE_WHO_BYTES;
	struct pace pace = { 0, MIN(MAX(COLUMNS_BYTES / column_bytes, MIN_COLUMNS), SVG_COLUMNS) };
	struct visit visit = { .own_range = true, .on_interval = weigh_column, .data = job };

	visit.step_ns = input_start(input, pace, 0);
	json_add_number(page->data, "step", PAGE_TIME(visit.step_ns));
	if (job->findings.count) {
		job->spare_bytes = DATA_BYTES;
		source->ops->revisit(source, &visit);
		add_baselines(job, source);
		choose_moments(job, source);
	}
	visit.who = true;
	visit.on_interval = add_column;
	visit.wants_detail = wants_detail;
	source->ops->revisit(source, &visit);
	free(job->moments);
}

static int run(void *data, struct operands operands)
{
	struct query query = { .who = true, .host = true };
	struct args *args = data;
	struct source *source;
	struct job job = {};
	struct input input;
	FILE *out;

	if (!args->output)
		usage_error("name the page to write, as in 'iolat report -f io.db -o report.html'");
	output_check_kind(args->output, ".html");
	input_default_to_recording(&args->input);
	source = input_open(&input, query, &args->input, operands);
	input_total(&input);
	job.findings = diagnose(source);

	job.page = page_of(&input.total.disks, source, &job.findings);
	add_columns(&job, &input);
	page_add_outliers(&job.page, source);
	input_unlock(&input);

	out = output_open(args->output, output_usual_mode(), &source->query);
	page_finish(&job.page, out);
	output_close(out);
	findings_free(&job.findings);
	return input_close(&input);
}

const struct command report_command = {
	.name = "report",
	.usage = "-o FILE.html [options] [device...]",
	.summary = "Write a page about a recording, with its findings and heat maps.",
	COMMAND_OF_THIS_FILE,
};
