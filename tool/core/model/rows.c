// SPDX-License-Identifier: GPL-2.0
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

void row_add(struct breakdown_row *sum, const struct breakdown_row *row)
{
	sum->discarded += row->discarded;
	op_add(&sum->stats, &row->stats);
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
	SORT(rows->rows, rows->count, compare_titles);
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
