// SPDX-License-Identifier: GPL-2.0
/* The difference between two readings of the module's breakdowns. */
#include "model/keyed.h"
#include "model/merge.h"

int rows_compare_keys(const void *left, const void *right)
{
	const struct breakdown_row *a = left, *b = right;
	int order = COMPARE(a->generation, b->generation) ?: COMPARE(a->kind, b->kind);

	order = order ?: COMPARE(a->key, b->key);
	order = order ?: COMPARE(a->serial, b->serial);
	return order ?: COMPARE(a->ops, b->ops);
}

static struct breakdown_row *find_row(const struct rows *sorted, const struct breakdown_row *row)
{
	return SEARCH(row, sorted->rows, sorted->count, rows_compare_keys);
}

static bool saw_io(const struct op_stats *stats)
{
	for_each_phase(phase, ROW_PHASES)
		if (stats->time[phase].count)
			return true;
	for_each_counter(counter)
		if (!counter->figures && counter_get(counter, stats))
			return true;
	return false;
}

/*
 * A row that @before lacks, or has only in an older generation, began during the interval. When the
 * module reuses a row, it adds that to the row "gone", from which its earlier counts are then taken.
 */
struct rows rows_delta(const struct rows *before, const struct rows *now)
{
	struct rows delta = {};

	for_each_item(row, now->rows, now->count)
		rows_append_copy(&delta, row)->retired = 0;
	SORT(delta.rows, delta.count, rows_compare_keys);
	for_each_item(earlier, before->rows, before->count) {
		struct breakdown_row gone = { .generation = earlier->generation,
					      .ops = earlier->ops,
					      .kind = ROW_GONE };
		struct breakdown_row *row = find_row(&delta, earlier) ?: find_row(&delta, &gone);

		if (!row)
			continue;
		row->figures &= earlier->figures;
		op_subtract(&row->stats, &earlier->stats);
		op_keep(&row->stats, row->figures);
	}
	KEEP_IF(row, delta.rows, delta.count, saw_io(&row->stats), row_free(row));
	return delta;
}
