/* SPDX-License-Identifier: GPL-2.0 */
/* What the reporter's commands print. */
#ifndef IOLAT_TOOL_VIEW_REPORT_H
#define IOLAT_TOOL_VIEW_REPORT_H

#include "view/view.h"

/* The forms of the default report. */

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

/* The output of the commands that print one table: list, threshold and slow. */

void view_list(struct view *view, const struct selection *selection);
/* The table has the thresholds of @ops, and with @stuck the stuck threshold. */
void view_thresholds(struct view *view, const struct selection *selection, unsigned int ops,
		     bool stuck);

enum io_listing { LIST_OUTLIERS, LIST_STREAM, LIST_STUCK };
/* @ring is the one that the outliers are from, and decides the columns. */
void view_ios(struct view *view, const struct io_list *list, enum io_listing listing,
	      enum iolat_ring ring);

/* The Prometheus text format. */

/* What an export has only on request. The bits below these are the histograms of phases. */
#define EXTRA_SIZES BIT(IOLAT_NR_ALL_PHASES)
#define EXTRA_CGROUPS BIT(IOLAT_NR_ALL_PHASES + 1)

struct metrics {
	const char *module_version; /* NULL if the module is not loaded */
	uint32_t untracked;
	const struct selection *disks; /* the selected ones are exported */
	const char *selection; /* a label for the metrics of the whole host; or NULL */
	unsigned int ops;
	unsigned int extras;
	const struct bounds *le;
	const struct bounds *fsync_le;
};

void view_prometheus(FILE *out, const struct metrics *metrics);

#endif
