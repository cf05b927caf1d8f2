// SPDX-License-Identifier: GPL-2.0
/* A heat map as a picture that needs no script and no style sheet. */
#include "base/extras.h"
#include "view/heatmap.h"

#define WIDTH 1200
#define LEFT 76
#define PLOT_WIDTH 1080
#define TOP 96
#define PLOT_HEIGHT 432
#define BOTTOM (TOP + PLOT_HEIGHT)
#define OUTER_ROW 10 /* the height of a row for what is off the axis */
#define OUTER_GAP 4
#define LEGEND (BOTTOM + 74)
#define KEYS_PER_LINE 5

#define INK "#1f2328"
#define FAINT "#59636e"
#define GRID "#e4e7eb"
#define EDGE "#afb8c1"
#define ALARM "#c0210f"
#define HALO "stroke=\"#fff\" stroke-width=\"4\" paint-order=\"stroke\" "

/* A mark is a band as wide as its time. */
static const struct {
	const char *name;
	const char *fill;
	int top, height;
	const char *words;
} mark_table[NR_MARKS] = {
	[MARK_GAP] = { "gap", "url(#gap)", TOP, PLOT_HEIGHT, "not recorded" },
	[MARK_WAITED] = { "waited", "#e69f00", TOP - 31, 6, "waited; see --phase full" },
	[MARK_STUCK] = { "stuck", ALARM, TOP - 24, 6, "I/O was stuck" },
	[MARK_STOPPED] = { "stopped", ALARM, TOP - 24, 6, "a device stopped" },
};

struct picture {
	FILE *out;
	const struct heat *heat;
	uint64_t start_ns, end_ns;
	unsigned int marks; /* of all the columns that have been drawn */
	uint64_t below, above, total;
	int nr_keys;
};

PRINTF(5, 6)
static void put_text(const struct picture *p, double x, double y, const char *attributes,
		     const char *format, ...)
{
	__autofree char *text = FORMATTED(format), *printable = text_printable(text);

	fprintf(p->out, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
	for (const char *c = printable; *c; c++)
		fprintf(p->out, strchr("<>&\"'", *c) ? "&#%d;" : "%c", *c);
	fputs("</text>\n", p->out);
}

static void put_line(const struct picture *p, double x, double y, double dx, double dy,
		     const char *attributes)
{
	fprintf(p->out, "<path d=\"M%.1f %.1fl%.1f %.1f\" %s/>\n", x, y, dx, dy, attributes);
}

static double x_of(const struct picture *p, uint64_t ns)
{
	return LEFT + PLOT_WIDTH * (double)(ns - p->start_ns) / (double)(p->end_ns - p->start_ns);
}

static double y_of(const struct picture *p, uint64_t value)
{
	return BOTTOM - PLOT_HEIGHT * axis_place(&p->heat->axis, value);
}

/* Returns the colour as #rrggbb. */
static struct number blend(uint32_t from, uint32_t to, double part)
{
	struct number mixed = { "#" };

	for (int shift = 16; shift >= 0; shift -= 8)
		sprintf(strchr(mixed.text, '\0'), "%02lx",
			lround((from >> shift & 0xff) * (1 - part) + (to >> shift & 0xff) * part));
	return mixed;
}

/* Lightness falls evenly. With log shading, even the lightest cell stands out from white. */
static struct number colour_of(const struct picture *p, double shade, size_t hue)
{
	static const uint32_t ramp[] = {
		0xfff6dd, 0xf9b35b, 0xec6f43, 0xbf3560, 0x73207b, 0x1d1147
	};
	const size_t last = ARRAY_SIZE(ramp) - 1;
	double floor = p->heat->plan.shade == SCALE_LINEAR ? 0.02 : 0.2;
	double at = (floor + shade * (1 - floor)) * (double)last;
	size_t stop = MIN((size_t)at, last - 1);
	uint32_t pure = heat_hue_colour(p->heat, hue);

	if (!p->heat->plan.by)
		return blend(ramp[stop], ramp[stop + 1], at - (double)stop);
	at = 1.3 * at / (double)last + floor / 2;
	return at < 1 ? blend(0xffffff, pure, at) : blend(pure, 0, at - 1);
}

static void put_cell(struct picture *p, const struct heat_column *column,
		     const struct heat_cells *cells, unsigned int row)
{
	const struct axis *axis = &p->heat->axis;
	bool below = !row, above = row == axis->nr_rows - 1;
	uint64_t low = axis_edge(axis, axis->rows[row].first);
	uint64_t high = above ? low : axis_edge(axis, axis->rows[row + 1].first);
	double top = below ? BOTTOM + OUTER_GAP :
		     above ? TOP - OUTER_GAP - OUTER_ROW :
			     round(y_of(p, high));
	double height = below || above ? OUTER_ROW : MAX(round(y_of(p, low)) - top, 1);
	double left = round(x_of(p, column->start_ns));
	double width = MAX(round(x_of(p, column->end_ns)) - left, 1);

	fprintf(p->out, "<rect x=\"%.0f\" y=\"%.0f\" width=\"%.0f\" height=\"%.0f\" fill=\"%s\"",
		left, top, width, height,
		colour_of(p, heat_shade(p->heat, cells->density[row]), cells->hue[row]).text);
	/* Outline a narrow cell past the threshold, so that it is not missed. */
	if (axis->kind == AXIS_LATENCY && low >= p->heat->threshold_ns && width < 5 &&
	    cells->counts[row] < 10)
		fputs(" stroke=\"" ALARM "\" stroke-width=\"2\" paint-order=\"stroke\"", p->out);
	fprintf(p->out,
		" data-count=\"%" PRIu64 "\"><title>%" PRIu64 " at %s, %s to %s</title></rect>\n",
		cells->counts[row], cells->counts[row], format_clock("%T", column->start_ns).text,
		heat_label(p->heat, low).text, above ? "any" : heat_label(p->heat, high).text);
	p->below += below * cells->counts[row];
	p->above += above * cells->counts[row];
	p->total += cells->counts[row];
}

static void put_mark(struct picture *p, enum mark kind, uint64_t from_ns, uint64_t to_ns,
		     const char *title)
{
	fprintf(p->out,
		"<rect class=\"%s\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"><title>%s</title></rect>\n",
		mark_table[kind].name, x_of(p, from_ns), mark_table[kind].top,
		MAX(x_of(p, to_ns) - x_of(p, from_ns), 2), mark_table[kind].height,
		mark_table[kind].fill, title);
	p->marks |= BIT(kind);
}

static void put_columns(struct picture *p)
{
	const struct heat *heat = p->heat;
	struct heat_cells cells;

	fputs("<g shape-rendering=\"crispEdges\">\n", p->out);
	for_each_item(column, heat->columns, heat->nr_columns) {
		if (column > heat->columns && column->start_ns > column[-1].end_ns)
			put_mark(p, MARK_GAP, column[-1].end_ns, column->start_ns,
				 "nothing was recorded");
		for_each_member(enum mark, kind, column->marks, NR_MARKS)
			put_mark(p, kind, column->start_ns, column->end_ns,
				 kind == MARK_STOPPED ? state_table[column->state.kind].words :
							mark_table[kind].words);
		heat_cells(heat, column, &cells);
		for (unsigned int row = 0; row < heat->axis.nr_rows; row++)
			if (cells.counts[row])
				put_cell(p, column, &cells, row);
	}
	fputs("</g>\n", p->out);
}

static void put_value_axis(const struct picture *p)
{
	uint64_t ticks[PLOT_HEIGHT / 30];
	size_t count = axis_ticks(&p->heat->axis, ticks, ARRAY_SIZE(ticks));

	for (size_t i = 0; i < count; i++) {
		put_line(p, LEFT - 4, round(y_of(p, ticks[i])) + 0.5, PLOT_WIDTH + 4, 0,
			 "stroke=\"" GRID "\"");
		put_text(p, LEFT - 8, y_of(p, ticks[i]) + 5, "text-anchor=\"end\"", "%s",
			 heat_label(p->heat, ticks[i]).text);
	}
}

/* Ticks are round in local time. */
static void put_time_axis(const struct picture *p)
{
	uint64_t step_ns = round_step_ns(p->end_ns - p->start_ns, NSEC_PER_SEC, 9);
	bool days = p->end_ns - p->start_ns > 2 * NSEC_PER_DAY;
	const char *format = step_ns >= NSEC_PER_DAY	? "%b %e" :
			     days			? "%b %e %H:%M" :
			     step_ns >= NSEC_PER_MINUTE ? "%H:%M" :
							  "%T";
	uint64_t shift_ns = 400 * NSEC_PER_DAY + utc_offset(p->start_ns) * NSEC_PER_SEC;
	uint64_t ns = p->start_ns + (step_ns - (p->start_ns + shift_ns) % step_ns) % step_ns;

	for (; ns <= p->end_ns; ns += step_ns) {
		put_line(p, round(x_of(p, ns)) + 0.5, BOTTOM, 0, 18, "stroke=\"" GRID "\"");
		put_text(p, x_of(p, ns), BOTTOM + 34, "text-anchor=\"middle\"", "%s",
			 format_when(format, ns).text);
	}
}

static void put_threshold(const struct picture *p)
{
	uint64_t ns = p->heat->threshold_ns;

	if (ns < p->heat->axis.low || ns > p->heat->axis.high)
		return;
	put_line(p, LEFT, y_of(p, ns), PLOT_WIDTH, 0,
		 "class=\"threshold\" stroke=\"" ALARM "\" stroke-dasharray=\"6 4\"");
	put_text(p, LEFT + 6, y_of(p, ns) - 6, HALO "fill=\"" ALARM "\"", "%sthreshold, %s",
		 p->heat->thresholds_differ ? "lowest " : "", format_setting(ns, false).text);
}

static void put_slowest(const struct picture *p)
{
	const struct heat_column *worst = p->heat->columns;
	double x, y;
	bool right;

	for (size_t i = 0; i < p->heat->nr_columns; i++)
		if (p->heat->columns[i].worst_ns > worst->worst_ns)
			worst = &p->heat->columns[i];
	if (!worst->worst_disk || worst->worst_ns < p->heat->axis.low)
		return;

	x = x_of(p, worst->start_ns + (worst->end_ns - worst->start_ns) / 2);
	y = worst->worst_ns < p->heat->axis.high ? y_of(p, worst->worst_ns) + 2 :
						   TOP - OUTER_GAP - OUTER_ROW / 2.0;
	right = x > LEFT + PLOT_WIDTH / 2.0;
	fprintf(p->out,
		"<circle cx=\"%.1f\" cy=\"%.1f\" r=\"11\" fill=\"none\" stroke=\"" INK
		"\" stroke-width=\"1.5\" pointer-events=\"none\"/>\n",
		x, y);
	put_text(p, right ? x - 17 : x + 17, MAX(y + 5, TOP + 15),
		 right ? HALO "fill=\"" INK "\" text-anchor=\"end\"" : HALO "fill=\"" INK "\"",
		 "slowest: up to %s, on %s", format_time(worst->worst_ns, false).text,
		 worst->worst_disk->label);
}

static void put_outer_labels(const struct picture *p)
{
	static const char style[] = "text-anchor=\"end\" font-size=\"11\"";
	const struct axis *axis = &p->heat->axis;

	if (p->above)
		put_text(p, LEFT - 8, TOP - 9, style, "\u2265 %s",
			 heat_label(p->heat, axis->high).text);
	if (p->below)
		put_text(p, LEFT - 8, BOTTOM + 18, style, "< %s",
			 heat_label(p->heat, axis->low).text);
}

static void put_swatch(const struct picture *p, double x, double y, double width, const char *fill)
{
	fprintf(p->out, "<path d=\"M%.1f %.1fh%.1fv12h-%.1fz\" fill=\"%s\"/>\n", x, y - 11, width,
		width, fill);
}

/* The keys of the hues and of the marks follow one another, in lines beneath the shades. */
static void put_key(struct picture *p, const char *fill, const char *text)
{
	int x = LEFT + p->nr_keys % KEYS_PER_LINE * (PLOT_WIDTH / KEYS_PER_LINE);
	int y = LEGEND + 44 + p->nr_keys++ / KEYS_PER_LINE * 22;

	put_swatch(p, x, y, 24, fill);
	put_text(p, x + 30, y, "", "%s", text);
}

static void put_legend(struct picture *p)
{
	const struct heat *heat = p->heat;
	const int steps = 60, left = LEFT + 104, width = 5;

	put_text(p, LEFT, LEGEND, "", "%s in a cell", heat_unit(heat));
	for (int i = 0; i < steps; i++)
		put_swatch(p, left + width * i, LEGEND, width + 0.5,
			   colour_of(p, (i + 0.5) / steps, MAX_HUES - 1).text);
	for (int i = 0; i <= 4; i++)
		put_text(p, left + width * steps * i / 4.0, LEGEND + 17,
			 "text-anchor=\"middle\" font-size=\"12\"", "%s",
			 format_count(llround(heat_density(heat, i / 4.0)), false).text);
	for (size_t hue = 0; hue < heat->nr_hues; hue++)
		if (heat->hue_names[hue])
			put_key(p, colour_of(p, 0.6, hue).text, heat->hue_names[hue]);
	for_each_member(enum mark, kind, p->marks, NR_MARKS)
		put_key(p, mark_table[kind].fill, mark_table[kind].words);
}

static void put_heading(const struct picture *p, const char *subject)
{
	__autofree char *title = heat_title(p->heat), *count = NULL;
	__autofree char *range = format_range(p->start_ns, p->end_ns);

	if (!axis_is_busy(p->heat->plan.axis))
		count = xformat("%s I/Os, ", format_count(p->total, false).text);
	put_text(p, LEFT, 34, "font-size=\"20\" font-weight=\"600\" fill=\"" INK "\"", "%s on %s",
		 title, subject);
	put_text(p, LEFT, 57, "", "%s \u00b7 %s%s to a column", range, count ?: "",
		 format_step(p->heat->step_ns).text);
}

void view_svg(FILE *out, const struct heat *heat, const char *subject)
{
	struct picture p = { out, heat, heat->columns->start_ns,
			     heat->columns[heat->nr_columns - 1].end_ns };
	int height = LEGEND + 34 + 22 * (int)howmany(heat->nr_hues + NR_MARKS, KEYS_PER_LINE);

	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" font-family=\"system-ui, sans-serif\" font-size=\"14\" fill=\"" FAINT
		"\">\n"
		"<pattern id=\"gap\" width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\"><path d=\"M0 6L6 0\" stroke=\"" EDGE
		"\"/></pattern>\n"
		"<path d=\"M0 0H%dV%dH0z\" fill=\"#fff\"/>\n",
		WIDTH, height, WIDTH, height, WIDTH, height);
	put_value_axis(&p);
	put_time_axis(&p);
	put_columns(&p);
	fprintf(out, "<path d=\"M%d.5 %d.5h%dv%dh-%dz\" fill=\"none\" stroke=\"" EDGE "\"/>\n",
		LEFT - 1, TOP - 1, PLOT_WIDTH + 1, PLOT_HEIGHT + 1, PLOT_WIDTH + 1);
	if (heat->plan.axis == AXIS_LATENCY) {
		put_threshold(&p);
		put_slowest(&p);
	}
	put_outer_labels(&p);
	put_heading(&p, subject);
	put_legend(&p);
	fputs("</svg>\n", out);
}
