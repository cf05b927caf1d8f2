/* SPDX-License-Identifier: GPL-2.0 */
/* Tables: aligned for people, or with tabs and no header for -H. */
#ifndef IOLAT_TOOL_VIEW_TABLE_H
#define IOLAT_TOOL_VIEW_TABLE_H

#include "view/view.h"

/* One value of a row, with all that there is to say about its column. */
struct table_cell {
	const char *title; /* NULL if only JSON has it */
	size_t width; /* the least width */
	struct value value;
	const char *key; /* in JSON; NULL if only a table has it */
	bool hidden; /* people get the column only if some row does not hide it */
	const char *group; /* a title centred over the adjacent columns that share it */
	const char *name; /* in a layout, if that is not its title */
};

struct column {
	char *group, *title;
	const char *name;
	bool left;
	bool wanted;
	size_t width;
	size_t span; /* how many shown columns, from this one on, share its group */
};

/*
 * Start with only @view set, and perhaps @repeats and @layout. Then begin each row, and put its
 * cells. Every row has the same cells in the same order, and the first defines the columns.
 * Cells that are put before any row are not printed, and give an empty table its header.
 */
struct table {
	struct view *view;
	bool repeats; /* it continues the table of the last report */
	const char *layout; /* the columns to print, in order and between spaces; NULL for all */

	struct column columns[MAX_COLUMNS];
	size_t nr_columns;
	struct column *shown[MAX_COLUMNS + 1]; /* up to a NULL */
	size_t nr_shown;
	struct row *rows, *row; /* the latter takes the next cell, or is NULL */
	size_t nr_rows;
	size_t next_column;
};

void table_row(struct table *table, bool marked);
/* Begin a row that is not printed, and only defines the columns, as a table with no rows needs. */
void table_unprinted_row(struct table *table);
/* Its texts may hold anything. */
void table_put(struct table *table, const struct table_cell *cell);
#define TABLE_PUT(table, ...) table_put(table, &(struct table_cell){ __VA_ARGS__ })
/* A whole row of text, which widens no column and is left out with -H. */
void table_line(struct table *table, const char *text);
/* Print the table and free it. */
void table_print(struct table *table);

#endif
