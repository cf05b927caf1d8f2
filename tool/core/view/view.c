// SPDX-License-Identifier: GPL-2.0
#include "view/view.h"

struct view view_for(FILE *out, struct style style)
{
	bool screen = isatty(fileno(out)) && strcmp(getenv("TERM") ?: "", "dumb");

	return (struct view){
		.style = style,
		.out = out,
		.colour = screen && !*(getenv("NO_COLOR") ?: ""),
		.redraw = screen && !style.scripted,
	};
}

char *view_name(const struct view *view, const struct entry *entry)
{
	return xformat("%*s%s", view->style.scripted ? 0 : 2 * (int)entry->depth, "",
		       entry->disk->label);
}

void view_range(const struct view *view, const char *lead, const struct interval *interval)
{
	uint64_t from_ns = interval->start_ns, to_ns = interval->end_ns;

	__autofree char *range = format_range(from_ns, to_ns);

	fprintf(view->out, "%s %s (%s", lead, range, format_span(interval->span_ns).text);
	if (has_gap(from_ns, to_ns, interval->span_ns))
		fprintf(view->out, ", and %s not recorded",
			format_span(to_ns - from_ns - interval->span_ns).text);
	fputs(")\n", view->out);
}

void view_gap(struct view *view, uint64_t from_ns, uint64_t to_ns)
{
	__autofree char *text = xformat("nothing was recorded from %s to %s",
					format_moment(from_ns).text, format_moment(to_ns).text);

	if (view->style.scripted || view->style.json)
		note("%s", text);
	else
		fprintf(view->out, "\nGap: %s\n", text);
}

bool view_folds(const struct view *view, const struct report *report, const struct entry *entry,
		char **line)
{
	const struct entry *parent = entry;

	*line = NULL;
	if (view->style.scripted || !report_repeats(report, entry))
		return false;
	while (parent > report->entries && parent->depth >= entry->depth)
		parent--;
	if (!report_repeats(report, parent))
		*line = xformat("%*s%s (shown above)", 2 * (int)entry->depth, "",
				entry->disk->label);
	return true;
}
