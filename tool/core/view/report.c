// SPDX-License-Identifier: GPL-2.0
/* Choosing the form of a report, and printing what surrounds it: its time and its span. */
#include "view/report.h"

static void print_timestamp(const struct view *view, char kind, uint64_t ns)
{
	if (kind == 'u')
		fprintf(view->out, "%s\n", format_integer(ns / NSEC_PER_SEC).text);
	else if (kind == 'd')
		fprintf(view->out, "%s %s\n", format_when("%a %b %e %T", ns).text,
			format_when("%Z %Y", ns).text);
}

static void print_span(const struct view *view, const struct report *report)
{
	uint64_t shortest = UINT64_MAX, longest = 0;

	for_each_entry(entry, report) {
		shortest = MIN(shortest, entry->sample->span_ns);
		longest = MAX(longest, entry->sample->span_ns);
	}
	if (longest - shortest <= longest / 100)
		fprintf(view->out, "Cumulative over %s\n", format_span(longest).text);
	else
		fprintf(view->out, "Cumulative over %s to %s, depending on the device\n",
			format_span(shortest).text, format_span(longest).text);
}

static void print_device(struct view *view, const struct report *report, const struct entry *entry,
			 const struct report_format *format)
{
	__autofree char *line = NULL, *text = NULL;
	bool folds = view_folds(view, report, entry, &line);

	text = text_printable(line ?: entry->disk->label);
	if (line || view->style.scripted)
		fprintf(view->out, "\n%s\n", text);
	else if (!folds && entry != report->entries)
		fputc('\n', view->out);
	if (folds)
		return;

	if (format->sizes)
		view_sizes(view, entry, format);
	else if (format->bars)
		view_bars(view, entry, format);
	else
		view_latency(view, entry, format);
	view_remarks(view, report, entry, format);
}

static void print_text(struct view *view, const struct report *report,
		       const struct report_format *format)
{
	const struct interval *interval = report->interval;
	bool cumulative = interval->kind == INTERVAL_CUMULATIVE;
	bool by_device = format->histograms || format->sizes;

	if (view->printed && !view->style.scripted && (by_device || !view->style.header_once))
		fputc('\n', view->out);
	view->printed = true;
	print_timestamp(view, format->timestamp, interval->end_ns);

	if (interval->kind == INTERVAL_PAST && !view->style.scripted && !view->style.header_once &&
	    !format->timestamp)
		view_range(view, "From", interval);

	if (!report->count) {
		if (!view->style.scripted)
			fprintf(view->out, "No I/O was counted %s.\n",
				cumulative ? "so far" : "in this interval");
		return;
	}
	/* -q alone is about the present. */
	if (cumulative && !view->style.scripted && (format->means || !format->queues))
		print_span(view, report);
	if (by_device) {
		for_each_entry(entry, report)
			print_device(view, report, entry, format);
		return;
	}

	if (format->queues && !format->means)
		view_queues(view, report);
	else
		view_lines(view, report, format);
	for_each_entry(entry, report)
		if (!report_repeats(report, entry))
			view_remarks(view, report, entry, format);
}

void view_report(struct view *view, const struct report *report, const struct report_format *format)
{
	if (view->style.json) {
		view_json(view, report, format);
		return;
	}
	print_text(view, report, format);
	for (size_t i = 0; i < report->nr_stopped; i++)
		view_state(view, report->interval, report->stopped[i]->disk->label,
			   report->stopped[i]);
	view_unknown(view, report->unknown, report->nr_unknown, format->queues);
}
