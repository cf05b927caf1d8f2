// SPDX-License-Identifier: GPL-2.0
/* The layout of the screen of iolat watch. */
#include "analysis/ranking.h"
#include "watch/screen.h"
#include "watch/watch.h"

#define WRAP_INDENT 4
/* A screen narrower than this leaves columns out of wide tables, to have room for the names. */
#define WIDE_SCREEN 120

static void draw_title(const struct watch *watch)
{
	__autofree char *ops = NULL;
	const struct interval *frame = &watch->frame;

	for_each_op(op, watch->ops)
		text_append(&ops, "%s%s", ops ? "," : "", op_table[op].name);
	screen_line(0, A_BOLD, "iolat  %s  %s  %sop %s  phase %s  sort %s",
		    format_moment(frame->end_ns).text,
		    frame->kind == INTERVAL_CUMULATIVE ? "so far" :
							 format_span(frame->span_ns).text,
		    watch->paused ? "PAUSED  " : "", watch->ops == BLOCK_OPS ? "all" : ops,
		    phase_table[watch->phase].name, gauge_table[watch->order].name);
}

/* The worst incident at the time of the frame, or else the worst of all, or NULL. */
static const struct finding *finding_at(const struct findings *findings,
					const struct interval *frame)
{
	for_each_item(finding, findings->list, findings->nr_incidents)
		if (findings_cover(findings, finding, frame))
			return finding;
	return findings->nr_incidents ? findings->list : NULL;
}

static void draw_finding(const struct watch *watch)
{
	const struct findings *findings = &watch->findings;
	const struct finding *finding = finding_at(findings, &watch->frame);

	if (watch->frame.uncounted) {
		screen_line(1, LOOK_ALARM, "Nothing is being counted: the module is %s.",
			    watch->source->module_version ? "switched off" : "not loaded");
	} else if (finding) {
		__autofree char *culprit = cgroup_short_name(finding->culprit.subject ?: "");
		struct number place = format_number(", 1 of %zu", findings->nr_incidents);

		screen_line(1, LOOK_ALARM, "Why (%s%s%s, %s%s): %s",
			    cause_table[finding->culprit.cause].name, *culprit ? " " : "", culprit,
			    format_clock("%T", finding->start_ns).text,
			    findings->nr_incidents > 1 ? place.text : "", finding->summary);
	} else if (findings->end_ns) {
		screen_line(1, A_NORMAL, "Why: no incident from %s to %s%s",
			    format_clock("%T", findings->start_ns).text,
			    format_clock("%T", findings->end_ns).text,
			    findings->remarks.count ? "; w says what was not checked" : "");
	}
}

/* The pane has @count lines, and shows those from @first on. */
static void draw_status(const struct watch *watch, int first, int count)
{
	const struct disk *disk = watch->entry ? watch->entry->disk : NULL;
	int end = MIN(first + pane_height(watch), count);
	__autofree char *text = NULL;

	if (first || end < count)
		text_append(&text, "%d-%d of %d.  ", first + 1, end, count);
	if (*watch->filter && !watch->typing)
		text_append(&text, "Filter: %s  ", watch->filter);
	if (watch->notice_until_ns)
		text_append(&text, "%s", watch->notices[0]);
	else if (disk && watch->tracks[disk->index].peer_factor && watch->pane == PANE_LIST)
		text_append(&text, "%s takes %" PRIu64 " times as long as its peers.", disk->label,
			    watch->tracks[disk->index].peer_factor);
	screen_line(LINES - BOTTOM_LINES, watch->notice_until_ns ? LOOK_WARNING : A_NORMAL, "%s",
		    text ?: "");
}

static void draw_devices(struct watch *watch)
{
	int height = pane_height(watch), count = (int)watch->nr_lines;
	int first = MIN(MIN(watch->first_line, watch->cursor), MAX(count - height, 0));

	watch->first_line = MAX(first, watch->cursor - height + 1);
	draw_list(watch, watch->first_line, height);
	if (!count)
		screen_line(pane_top(watch), A_NORMAL,
			    *watch->filter ? "No device matches the filter." : "No devices.");
	draw_status(watch, watch->first_line, count);
}

static void draw_tabs(const struct watch *watch)
{
	__autofree char *tabs = NULL;

	if (!pane_is_of_device(watch->pane))
		return screen_line(TOP_LINES, A_REVERSE, " %s", pane_table[watch->pane].name);
	draw_list(watch, watch->cursor,
		  watch->nr_lines && watch->lines[watch->cursor]->entry == watch->entry);
	for (enum pane pane = PANE_HISTOGRAM; pane_is_of_device(pane); pane++)
		text_append(&tabs, pane == watch->pane ? " [%d %s]" : "  %d %s ", pane,
			    pane_table[pane].name);
	screen_line(pane_top(watch) - 1, A_REVERSE, "%s  of %s", tabs, watch->chosen->label);
}

static char *pane_text(struct watch *watch)
{
	const struct pane_info *pane = &pane_table[watch->pane];
	char *text = NULL;
	size_t size;
	struct view view = { .out = must(open_memstream(&text, &size)),
			     .omitted = getmaxx(stdscr) < WIDE_SCREEN ? pane->omitted : NULL };

	if (watch->entry || !pane_is_of_device(watch->pane) || watch->pane == PANE_HEAT)
		pane->print(watch, &view);
	else
		fputs("Nothing is known of the device in this interval.\n", view.out);
	fclose(view.out);
	return must(text);
}

/* Where to break a sentence. Bytes are never fewer than columns, so the part before it fits. */
static char *break_in(char *line, int width)
{
	char *space = width > 0 && strlen(line) > (size_t)width ? memrchr(line, ' ', width + 1) :
								  NULL;

	return space && space > line + strspn(line, " ") ? space : NULL;
}

/* Sentences are wrapped, while tables scroll sideways. */
static void draw_page(struct watch *watch)
{
	__autofree char *text = pane_text(watch);
	int height = pane_height(watch);
	char **lines = NULL;
	size_t count = 0;

	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && (rest || *line);) {
		for (int indent = 0; line; indent = WRAP_INDENT) {
			char *space = watch->pane == PANE_WHY ? break_in(line, COLS - indent) :
								NULL;

			if (space)
				*space++ = '\0';
			*APPEND(lines, count) =
				xformat("%*s%s", indent, "", skip_columns(line, watch->scroll_x));
			line = space;
		}
	}
	watch->scroll_y = MAX(MIN(watch->scroll_y, (int)count - height), 0);
	draw_tabs(watch);
	for (int i = 0; i < height && (size_t)watch->scroll_y + i < count; i++)
		screen_line(pane_top(watch) + i, A_NORMAL, "%s", lines[watch->scroll_y + i]);
	draw_status(watch, watch->scroll_y, (int)count);
	free_strings(lines, count);
}

void draw_watch(struct watch *watch)
{
	erase();
	draw_title(watch);
	draw_finding(watch);
	(watch->pane == PANE_LIST ? draw_devices : draw_page)(watch);
	if (watch->typing)
		screen_line(LINES - 1, A_REVERSE, "Filter: %s_", watch->filter);
	else
		screen_line(LINES - 1, A_REVERSE,
			    "? help  %s  o op  p phase  Space %s  w why  q quit",
			    watch->pane == PANE_LIST ? "Enter open  s sort  / filter" :
						       "Enter next  Esc back",
			    watch->paused ? "play" : "pause");
	refresh();
}
