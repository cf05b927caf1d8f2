/* SPDX-License-Identifier: GPL-2.0 */
/* The output of the commands that print one table: list, threshold and slow. */
#ifndef IOLAT_TOOL_VIEW_LISTS_H
#define IOLAT_TOOL_VIEW_LISTS_H

#include "view/view.h"

void view_list(struct view *view, const struct selection *selection);
/* The table has the thresholds of @ops, and with @stuck the stuck threshold. */
void view_thresholds(struct view *view, const struct selection *selection, unsigned int ops,
		     bool stuck);

enum io_listing { LIST_OUTLIERS, LIST_STREAM, LIST_STUCK };
/* @ring is the one that the outliers are from, and decides the columns. */
void view_ios(struct view *view, const struct io_list *list, enum io_listing listing,
	      enum iolat_ring ring);

#endif
