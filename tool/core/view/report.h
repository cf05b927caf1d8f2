/* SPDX-License-Identifier: GPL-2.0 */
/* The forms of the default report. */
#ifndef IOLAT_TOOL_VIEW_REPORT_H
#define IOLAT_TOOL_VIEW_REPORT_H

#include "view/view.h"

struct report_format {
	bool histograms; /* -w */
	bool fine;
	bool bars;
	bool sizes; /* -r */
	bool means; /* -l */
	bool queues; /* -q */
	bool tree; /* -v */
	char timestamp; /* -T: 'u', 'd' or 0 */
	unsigned int ops;
	bool ops_chosen; /* with --op, so each is shown in full even if it is idle */
	enum iolat_phase phase; /* whose times are shown, except by -l */
	struct statistic sort;
	struct percentiles percentiles;
};

void view_report(struct view *view, const struct report *report,
		 const struct report_format *format);

/* The parts of view_report(). */
void view_lines(struct view *view, const struct report *report, const struct report_format *format);
void view_queues(struct view *view, const struct report *report);
void view_json(struct view *view, const struct report *report, const struct report_format *format);
void view_latency(struct view *view, const struct entry *entry, const struct report_format *format);
void view_bars(struct view *view, const struct entry *entry, const struct report_format *format);
void view_sizes(struct view *view, const struct entry *entry, const struct report_format *format);
void view_remarks(const struct view *view, const struct report *report, const struct entry *entry,
		  const struct report_format *format);

#endif
