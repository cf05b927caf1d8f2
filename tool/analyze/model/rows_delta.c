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

static void subtract_row(struct breakdown_row *row, const struct breakdown_row *earlier)
{
	row->retired = 0;
	row->figures &= earlier->figures;
	op_subtract(&row->stats, &earlier->stats);
	op_keep(&row->stats, row->figures);
}

static bool have_same_counts(const struct breakdown_row *a, const struct breakdown_row *b)
{
	for_each_phase(phase, a->figures & b->figures & HAS_WAITS ? ROW_PHASES : TOTAL_PHASE)
		if (a->stats.time[phase].count != b->stats.time[phase].count)
			return false;
	for_each_counter(counter)
		if (!counter->figures &&
		    counter_get(counter, &a->stats) != counter_get(counter, &b->stats))
			return false;
	return true;
}

static struct breakdown_row *find_row(const struct rows *sorted, const struct breakdown_row *row)
{
	return SEARCH(row, sorted->rows, sorted->count, rows_compare_keys);
}

/*
 * The module adds a row to the row "gone" when it reuses it. Doing the same to the earlier reading
 * leaves in that row's difference only I/O that has not been seen under another name.
 */
static void fold_vanished_rows(struct rows *before, const struct rows *now)
{
	for_each_item(gone, now->rows, now->count) {
		struct breakdown_row sum = { .generation = gone->generation,
					     .ops = gone->ops,
					     .kind = ROW_GONE,
					     .figures = ALL_FIGURES };
		struct breakdown_row *earlier;

		if (gone->kind != ROW_GONE)
			continue;
		for_each_item(row, before->rows, before->count) {
			if (row->generation == gone->generation && row->ops == gone->ops &&
			    (row->kind == ROW_GONE || !find_row(now, row))) {
				row_add(&sum, row);
				sum.figures &= row->figures;
			}
		}
		earlier = SEARCH_OR_ADD(gone, before->rows, before->count, rows_compare_keys);
		row_free(earlier);
		*earlier = sum;
	}
}

/* A row that @before lacks, or has only in an older generation, began during the interval. */
struct rows rows_delta(struct rows *before, struct rows *now)
{
	const struct breakdown_row nothing = { .figures = ALL_FIGURES };
	struct rows delta = {};

	SORT(before->rows, before->count, rows_compare_keys);
	SORT(now->rows, now->count, rows_compare_keys);
	fold_vanished_rows(before, now);
	for_each_item(row, now->rows, now->count) {
		const struct breakdown_row *earlier = find_row(before, row) ?: &nothing;

		if (!have_same_counts(row, earlier))
			subtract_row(rows_append_copy(&delta, row), earlier);
	}
	return delta;
}
