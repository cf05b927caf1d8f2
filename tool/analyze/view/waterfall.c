// SPDX-License-Identifier: GPL-2.0
#include <sys/ioctl.h>

#include "base/extras.h"
#include "view/heatmap.h"

/* A line is the time, the cells between their two overflows, the count and the worst I/O. */
#define TIME_WIDTH 8
#define FIRST_SLOT (TIME_WIDTH + 3)
#define MARGINS (FIRST_SLOT + 2 + 6 + 7 + 6)
#define USUAL_WIDTH 80
#define MIN_SLOTS 20
#define LINES_PER_AXIS 40
#define TICK_WIDTH 6

#define PLAIN "\033[0m"

/* From light to heavy, so that the picture needs no colour. */
static const char glyphs[] = ".:-=+*#%@";
#define NR_LEVELS (sizeof(glyphs) - 1)
/* Of xterm's 256, from purple through red to yellow. */
static const int ramp[NR_LEVELS] = { 55, 91, 127, 161, 197, 202, 208, 214, 227 };

unsigned int waterfall_slots(void)
{
	struct winsize screen;

	if (ioctl(fileno(stdout), TIOCGWINSZ, &screen) || !screen.ws_col)
		screen.ws_col = USUAL_WIDTH;
	return MAX(screen.ws_col, MARGINS + MIN_SLOTS) - MARGINS;
}

static int nearest_colour(uint32_t rgb)
{
	int index = 0;

	for (int shift = 16; shift >= 0; shift -= 8)
		index = 6 * index + (int)((rgb >> shift & 0xff) * 5 + 100) / 255;
	return 16 + index;
}

static void put_cell(const struct waterfall *w, unsigned int level, size_t hue, unsigned int width)
{
	FILE *out = w->view->out;

	if (w->view->colour && w->heat->plan.by)
		fprintf(out, "\033[1;38;5;%dm", nearest_colour(heat_hue_colour(w->heat, hue)));
	else if (w->view->colour)
		fprintf(out, "\033[38;5;%d;48;5;%dm", level < 3 ? 255 : 16, ramp[level]);
	/* Without colour, a letter has to tell the hue. */
	for (; width; width--)
		fputc(w->heat->plan.by && !w->view->colour ?
			      (level < NR_LEVELS / 2 ? 'a' : 'A') + (int)hue :
			      glyphs[level],
		      out);
	if (w->view->colour)
		fputs(PLAIN, out);
}

static struct number level_start(const struct waterfall *w, unsigned int level)
{
	double density = heat_density(w->heat, (double)level / NR_LEVELS);

	return format_count((uint64_t)MAX(ceil(density), 1), false);
}

static void print_heading(const struct waterfall *w)
{
	__autofree char *title = heat_title(w->heat);
	FILE *out = w->view->out;

	fprintf(out, "%s, by %s.%s\n", title, format_step(w->heat->step_ns).text,
		w->heat->plan.axis == AXIS_LATENCY ? " T is the threshold; < and > are overflows." :
						     "");
	fprintf(out, "%s in a cell:", heat_unit(w->heat));
	if (w->heat->plan.by && !w->view->colour) {
		fprintf(out, " capitals from %s\n", level_start(w, NR_LEVELS / 2).text);
		return;
	}
	for (unsigned int level = 0; level < NR_LEVELS; level += 2) {
		fputs("  ", out);
		put_cell(w, level, MAX_HUES - 1, 2);
		fprintf(out, " %s+", level_start(w, level).text);
	}
	fputc('\n', out);
}

static void name_new_hues(struct waterfall *w)
{
	for (; w->hues_named < w->heat->nr_hues; w->hues_named++) {
		if (w->heat->hue_names[w->hues_named]) {
			put_cell(w, NR_LEVELS - 1, w->hues_named, 2);
			print_safely(w->view->out, " %s", w->heat->hue_names[w->hues_named]);
		}
	}
}

static unsigned int slot_of(const struct axis *axis, uint64_t value)
{
	return (unsigned int)MIN(MAX(axis_place(axis, value), 0) * axis->nr_slots,
				 axis->nr_slots - 1);
}

static void print_axis(const struct waterfall *w)
{
	const struct axis *axis = &w->heat->axis;
	uint64_t ticks[MAX_ROWS], threshold_ns = w->heat->threshold_ns;
	size_t count = axis_ticks(axis, ticks, axis->nr_slots / TICK_WIDTH);
	char rule[MAX_ROWS] = {};
	FILE *out = w->view->out;
	int column = 0;

	memset(rule, '-', axis->nr_slots);
	for (size_t i = 0; i < count; i++) {
		int at = FIRST_SLOT + (int)slot_of(axis, ticks[i]);

		if (at > column)
			column += fprintf(out, "%*s%s", at - column, "",
					  heat_label(w->heat, ticks[i]).text);
		rule[at - FIRST_SLOT] = '+';
	}
	if (axis->kind == AXIS_LATENCY && threshold_ns >= axis->low && threshold_ns <= axis->high)
		rule[slot_of(axis, threshold_ns)] = 'T';
	fprintf(out, "\n%-*s <|%s|> %5s%s\n", TIME_WIDTH, "time", rule, heat_unit(w->heat),
		axis->kind <= AXIS_SIZE ? "    max" : "");
}

static void print_cells(const struct waterfall *w, const struct heat_cells *cells)
{
	const struct axis *axis = &w->heat->axis;

	for (unsigned int row = 0; row < axis->nr_rows; row++) {
		bool outer = !row || row == axis->nr_rows - 1;
		unsigned int width = outer ? 1 : axis->rows[row + 1].slot - axis->rows[row].slot;
		double shade = heat_shade(w->heat, cells->density[row]);

		if (row == 1 || row == axis->nr_rows - 1)
			fputc('|', w->view->out);
		if (cells->counts[row])
			put_cell(w, (unsigned int)MIN(shade * NR_LEVELS, NR_LEVELS - 1),
				 cells->hue[row], width);
		else
			fprintf(w->view->out, "%*s", (int)width, "");
	}
}

/* A line has room for one word on what its cells do not show. Returns the gravest, or NULL. */
static const char *mark_of(const struct heat_column *column)
{
	static const char *const words[NR_MARKS] = { "gap", "wait", "stuck" };

	if (column->state.kind)
		return state_table[column->state.kind].name;
	return column->marks ? words[iolat_log2(column->marks)] : NULL;
}

static void print_line(struct waterfall *w, const struct heat_column *column)
{
	struct number day = format_when("%F %Z", column->start_ns);
	FILE *out = w->view->out;
	const char *mark = mark_of(column);
	struct heat_cells cells;

	if (!w->end_ns || strcmp(day.text, format_when("%F %Z", w->end_ns - w->heat->step_ns).text))
		fprintf(out, "%s\n", day.text);
	if (!(w->lines++ % LINES_PER_AXIS))
		print_axis(w);
	if (w->end_ns && column->start_ns > w->end_ns)
		fprintf(out, "%s   (nothing recorded for %s)\n", format_when("%T", w->end_ns).text,
			format_span(column->start_ns - w->end_ns).text);
	w->end_ns = column->end_ns;

	heat_cells(w->heat, column, &cells);
	fprintf(out, "%s ",
		format_when("%T", column->start_ns + MIN(w->heat->step_ns, NSEC_PER_SEC) / 2).text);
	print_cells(w, &cells);
	fprintf(out, " %5s", format_count(cells.total, w->view->style.exact).text);
	if (w->heat->plan.axis <= AXIS_SIZE)
		fprintf(out, " %6s",
			cells.total ? format_time(column->worst_ns, w->view->style.exact).text :
				      ABSENT);
	fprintf(out, "%s%s\n", mark ? " " : "", mark ?: "");
}

void waterfall_print(struct waterfall *w)
{
	if (!w->lines)
		print_heading(w);
	name_new_hues(w);
	for (size_t i = 0; i < w->heat->nr_columns; i++)
		print_line(w, &w->heat->columns[i]);
}
