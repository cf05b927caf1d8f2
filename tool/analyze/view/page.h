/* SPDX-License-Identifier: GPL-2.0 */
/* The incident report: one HTML file that holds its data, its script and its style. */
#ifndef IOLAT_TOOL_VIEW_PAGE_H
#define IOLAT_TOOL_VIEW_PAGE_H

#include "diagnosis/findings.h"
#include "view/page_column.h"

struct page {
	struct page_packer packer;
	const struct findings *findings;
	uint64_t step_ns; /* the caller sets this */
	struct json_object *data, *columns, *finding_list, *losses;
	struct io_list outliers[IOLAT_NR_RINGS]; /* the slowest of each ring */
};

/* @disks are those of the whole range of @source. They and @findings must outlive the page. */
void page_start(struct page *page, const struct selection *disks, const struct source *source,
		const struct findings *findings);
/* These return the bytes that they add. Columns come in order, while a baseline can be at any time. */
size_t page_add_column(struct page *page, const struct interval *interval);
size_t page_add_baseline(struct page *page, size_t finding, const struct interval *interval);
/* These are callbacks for a visit. The page's readers do not see stderr, so it names damage itself. */
void page_add_outliers(struct io_list *list, void *page);
void page_add_loss(uint64_t from_ns, uint64_t to_ns, void *page);
/* Write the page, and free it. */
void page_finish(struct page *page, FILE *out);

#endif
