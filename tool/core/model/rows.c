// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/rows.h"

void row_free(struct breakdown_row *row)
{
	free(row->title);
	op_free(&row->stats);
}

void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		row_free(&rows->rows[i]);
	free(rows->rows);
	*rows = (struct rows){};
}

struct breakdown_row *rows_append_copy(struct rows *rows, const struct breakdown_row *row)
{
	struct breakdown_row *copy = APPEND(rows->rows, rows->count);

	*copy = *row;
	copy->title = xstrdup(row->title);
	op_unshare(&copy->stats);
	return copy;
}

int rows_compare_keys(const void *left, const void *right)
{
	const struct breakdown_row *a = left, *b = right;
	int order = COMPARE(a->generation, b->generation) ?: COMPARE(a->kind, b->kind);

	order = order ?: COMPARE(a->key, b->key);
	order = order ?: COMPARE(a->serial, b->serial);
	return order ?: COMPARE(a->ops, b->ops);
}

void row_add(struct breakdown_row *sum, const struct breakdown_row *row)
{
	sum->discarded += row->discarded;
	op_add(&sum->stats, &row->stats);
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

static void sort_by_keys(struct rows *rows)
{
	if (rows->rows)
		qsort(rows->rows, rows->count, sizeof(*rows->rows), rows_compare_keys);
}

static struct breakdown_row *find_row(const struct rows *sorted, const struct breakdown_row *row)
{
	return sorted->rows ?
		       bsearch(row, sorted->rows, sorted->count, sizeof(*row), rows_compare_keys) :
		       NULL;
}

/*
 * The module adds a row to the row "gone" when it reuses it. Doing the same to the earlier reading
 * leaves in that row's difference only I/O that has not been seen under another name.
 */
static void fold_vanished_rows(struct rows *before, const struct rows *now)
{
	for (size_t i = 0; i < now->count; i++) {
		const struct breakdown_row *gone = &now->rows[i];
		struct breakdown_row sum = { .generation = gone->generation,
					     .ops = gone->ops,
					     .kind = ROW_GONE,
					     .figures = ALL_FIGURES };
		struct breakdown_row *earlier;

		if (gone->kind != ROW_GONE)
			continue;
		for (size_t n = 0; n < before->count; n++) {
			const struct breakdown_row *row = &before->rows[n];

			if (row->generation == gone->generation && row->ops == gone->ops &&
			    (row->kind == ROW_GONE || !find_row(now, row))) {
				row_add(&sum, row);
				sum.figures &= row->figures;
			}
		}
		earlier = find_row(before, gone);
		if (earlier) {
			row_free(earlier);
			*earlier = sum;
		} else {
			*APPEND(before->rows, before->count) = sum;
			sort_by_keys(before);
		}
	}
}

/* A row that @before lacks, or has only in an older generation, began during the interval. */
struct rows rows_delta(struct rows *before, struct rows *now)
{
	const struct breakdown_row nothing = { .figures = ALL_FIGURES };
	struct rows delta = {};

	sort_by_keys(before);
	sort_by_keys(now);
	fold_vanished_rows(before, now);
	for (size_t i = 0; i < now->count; i++) {
		const struct breakdown_row *row = &now->rows[i];
		const struct breakdown_row *earlier = find_row(before, row) ?: &nothing;

		if (!have_same_counts(row, earlier))
			subtract_row(rows_append_copy(&delta, row), earlier);
	}
	return delta;
}

static int compare_titles(const void *left, const void *right)
{
	const struct breakdown_row *a = left, *b = right;
	int order = COMPARE(a->by, b->by);

	order = order ?: COMPARE(a->sectors, b->sectors);
	order = order ?: strverscmp(a->title, b->title);
	order = order ?: COMPARE(a->ops, b->ops);
	order = order ?: COMPARE(a->uid, b->uid);
	return order ?: breakdown_table[a->by].by_submitter ? COMPARE(a->key, b->key) : 0;
}

void rows_merge_titles(struct rows *rows)
{
	size_t kept = 0;

	for (size_t i = 0; i < rows->count; i++) {
		char *raw = rows->rows[i].title;

		rows->rows[i].title = text_valid(raw);
		free(raw);
	}
	if (!rows->rows)
		return;

	qsort(rows->rows, rows->count, sizeof(*rows->rows), compare_titles);
	for (size_t i = 0; i < rows->count; i++) {
		struct breakdown_row *row = &rows->rows[i];

		if (!kept || compare_titles(&rows->rows[kept - 1], row)) {
			rows->rows[kept++] = *row;
			continue;
		}
		row_add(&rows->rows[kept - 1], row);
		row_free(row);
	}
	rows->count = kept;
}

bool row_percentile_bound(const struct hist *time, uint64_t percentile, uint64_t *ns)
{
	unsigned int index;

	if (!hist_percentile_bucket(time, percentile, &index))
		return false;
	*ns = log2_last_ns(index);
	return true;
}
