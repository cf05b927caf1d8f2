// SPDX-License-Identifier: GPL-2.0
/* The output of iolat overhead. */
#include "view/results.h"

#define ROUND_LINE "%7s %-5s %9s %9s %9s\n"

static const struct {
	const char *key;
	const char *title;
	const char *why_unknown;
} figures[NR_ROUND_FIGURES] = {
	[ROUND_IOPS] = { "iops", "IOPS", "fio gave no rate" },
	[ROUND_CPU_NS] = { "cpu_ns_per_io", "CPU per I/O",
			   "/proc/stat could not measure it in some round" },
	[ROUND_P99_NS] = { "p99_ns", "p99", "some round had too few reads for it" },
};

static const char *const verdicts[] = {
	[EFFECT_UNKNOWN] = "unknown",
	[EFFECT_NOISE] = "within_noise",
	[EFFECT_LOWER] = "lower",
	[EFFECT_HIGHER] = "higher",
};

/* The size of a value, without its sign. */
static struct number format_figure(enum round_figure figure, double value)
{
	if (isnan(value))
		return format_number(ABSENT);
	if (figure != ROUND_IOPS)
		return format_time(integer_of(fabs(value) + 0.5), false);
	return format_number("%.*f", fabs(value) < 1000, fabs(value));
}

static struct number format_share(double part, double whole)
{
	return isnan(part) ? format_number(ABSENT) : format_number("%+.2f%%", 100 * part / whole);
}

void view_round(const struct view *view, const struct experiment *experiment, size_t index)
{
	__autofree char *place = xformat("%zu/%zu", index + 1, experiment->nr_rounds);
	const double *value = experiment->rounds[index].figure;

	if (view->style.json)
		return;
	if (!index)
		fprintf(view->out, ROUND_LINE, "round", "iolat", "IOPS", "CPU/IO", "p99");
	fprintf(view->out, ROUND_LINE, place, round_is_on(index) ? "on" : "off",
		format_figure(ROUND_IOPS, value[ROUND_IOPS]).text,
		format_figure(ROUND_CPU_NS, value[ROUND_CPU_NS]).text,
		format_figure(ROUND_P99_NS, value[ROUND_P99_NS]).text);
}

static void add_row(struct table *table, enum round_figure figure, struct effect effect)
{
	__autofree char *change = xformat("%s%s", effect.change < 0 ? "-" : "+",
					  format_figure(figure, effect.change).text);
	__autofree char *interval =
		xformat("%s to %s", format_share(effect.change - effect.margin, effect.off).text,
			format_share(effect.change + effect.margin, effect.off).text);
	bool known = effect.verdict != EFFECT_UNKNOWN;

	table_row(table, false);
	TABLE_PUT(table, "figure", 0, TEXT(figures[figure].title));
	TABLE_PUT(table, "off", 0, NUMERAL(format_figure(figure, effect.off).text));
	TABLE_PUT(table, "on", 0, NUMERAL(format_figure(figure, effect.on).text));
	TABLE_PUT(table, "change", 0, NUMERAL(known ? change : NULL));
	TABLE_PUT(table, "percent", 0, NUMERAL(format_share(effect.change, effect.off).text));
	TABLE_PUT(table, "95% interval", 0, NUMERAL(known ? interval : NULL));
}

static void print_conclusion(FILE *out, enum round_figure figure, struct effect effect)
{
	fprintf(out, "%s: ", figures[figure].title);
	if (effect.verdict == EFFECT_UNKNOWN)
		fprintf(out, "unknown, as %s.\n", figures[figure].why_unknown);
	else if (effect.verdict == EFFECT_NOISE)
		fprintf(out, "the difference is within the noise, which is %.2f%% either way.\n",
			100 * effect.margin / effect.off);
	else
		fprintf(out, "%.2f%% %s with iolat on, which is more than the noise.\n",
			100 * fabs(effect.change) / effect.off, verdicts[effect.verdict]);
}

static void print_text(struct view *view, const struct experiment *experiment)
{
	__autofree char *label = text_printable(experiment->label);
	const struct read_load *load = &experiment->load;
	struct table table = { view };

	fprintf(view->out, "\n%s: random reads of %s, depth %" PRIu64 ", %" PRIu64 " job%s\n",
		label, format_bytes(load->block_size, false).text, load->depth, load->jobs,
		load->jobs > 1 ? "s" : "");
	for (int figure = 0; figure < NR_ROUND_FIGURES; figure++)
		add_row(&table, figure, effect_on(experiment, figure));
	table_print(&table);

	fputc('\n', view->out);
	for (int figure = 0; figure < NR_ROUND_FIGURES; figure++)
		print_conclusion(view->out, figure, effect_on(experiment, figure));
	fprintf(view->out,
		"\nThe intervals are Student's t over %zu pairs of neighbouring rounds of %s.\n"
		"CPU time is the whole host's, with its interrupts and any other load.\n",
		experiment->nr_rounds / 2, format_setting(experiment->round_ns, false).text);
}

static void add_effect(json_object *object, struct effect effect)
{
	json_add_real(object, "off", 3, effect.off);
	json_add_real(object, "on", 3, effect.on);
	json_add_real(object, "change", 3, effect.change);
	json_add_real(object, "margin", 3, effect.margin);
	json_add_real(object, "change_percent", 3, 100 * effect.change / effect.off);
	json_add_real(object, "margin_percent", 3, 100 * effect.margin / effect.off);
	json_add_text(object, "verdict", verdicts[effect.verdict]);
}

static void print_json(const struct view *view, const struct experiment *experiment)
{
	json_object *root = must(json_object_new_object()), *rounds;

	json_add_text(root, "name", experiment->label);
	json_add_text(root, "device", experiment->device);
	json_add_number(root, "block_size", experiment->load.block_size);
	json_add_number(root, "depth", experiment->load.depth);
	json_add_number(root, "jobs", experiment->load.jobs);
	json_add_number(root, "round_ns", experiment->round_ns);
	json_add_number(root, "ramp_ns", experiment->ramp_ns);
	for (int figure = 0; figure < NR_ROUND_FIGURES; figure++)
		add_effect(json_add(root, figures[figure].key, json_object_new_object()),
			   effect_on(experiment, figure));

	rounds = json_add(root, "rounds", json_object_new_array());
	for (size_t i = 0; i < experiment->nr_rounds; i++) {
		json_object *round = json_add(rounds, NULL, json_object_new_object());

		json_add_bool(round, "on", round_is_on(i));
		json_add_number(round, "reads", experiment->rounds[i].reads);
		for (int figure = 0; figure < NR_ROUND_FIGURES; figure++)
			json_add_real(round, figures[figure].key, 3,
				      experiment->rounds[i].figure[figure]);
	}
	json_print(root, view->out);
}

void view_overhead(struct view *view, const struct experiment *experiment)
{
	if (view->style.json)
		print_json(view, experiment);
	else
		print_text(view, experiment);
}
