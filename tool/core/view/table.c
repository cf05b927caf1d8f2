// SPDX-License-Identifier: GPL-2.0
#include "view/table.h"

#define SCREEN_WIDTH 80
#define MARK_ON "\033[1;31m"
#define MARK_OFF "\033[0m"

/* A line that is being printed. Spaces are owed until text follows, so that no line ends in them. */
struct line {
	FILE *out;
	size_t gap; /* between two columns */
	size_t owed;
};

struct row {
	char **cells;
	bool marked;
	char *text; /* a line that stands in place of cells; or NULL */
};

void table_unprinted_row(struct table *table)
{
	table->row = NULL;
	table->next_column = 0;
}

void table_row(struct table *table, bool marked)
{
	table->row = APPEND(table->rows, table->nr_rows);
	table->row->marked = marked;
	table->next_column = 0;
}

void table_put(struct table *table, const struct table_cell *cell)
{
	struct column *column = &table->columns[table->next_column];
	const struct value *value = &cell->value;
	size_t width;
	char *text;

	if (!cell->title)
		return;
	if (table->next_column == table->nr_columns) {
		table->nr_columns++;
		*column = (struct column){ text_printable(cell->group ?: ""),
					   text_printable(cell->title), cell->name,
					   value->kind == AS_TEXT };
		column->width = MAX(cell->width, text_width(column->title));
	}
	column->wanted |= !cell->hidden || table->view->style.scripted;
	if (!table->row) {
		table->next_column++;
		return;
	}
	text = value->text ? text_printable(value->text) :
			     xstrdup(value_format(*value, table->view->style.exact).text);
	width = value->text ? text_width(text) : strlen(text);
	column->width = MAX(column->width, width);
	*APPEND(table->row->cells, table->next_column) = text;
}

void table_line(struct table *table, const char *text)
{
	table_row(table, false);
	table->row->text = text_printable(text);
}

/* Write @text into the next @width columns of the screen, after @indent of them. */
static void put_text(struct line *line, const char *text, size_t indent, size_t width)
{
	line->owed += indent;
	if (*text) {
		fprintf(line->out, "%*s%s", (int)line->owed, "", text);
		line->owed = 0;
	}
	line->owed += width - indent - text_width(text) + line->gap;
}

/* With no @row, this prints the titles. */
static void print_cells(const struct table *table, struct line line, const struct row *row)
{
	for (size_t i = 0; i < table->nr_shown; i++) {
		const struct column *column = table->shown[i];
		const char *text = row ? row->cells[column - table->columns] : column->title;

		put_text(&line, text, column->left ? 0 : column->width - text_width(text),
			 column->width);
	}
}

static size_t span_width(const struct table *table, size_t first, size_t count, size_t gap)
{
	size_t width = (count - 1) * gap;

	for (size_t i = first; i < first + count; i++)
		width += table->shown[i]->width;
	return width;
}

static void make_room_for_groups(struct table *table, size_t gap)
{
	for (size_t i = 0; i < table->nr_shown; i += table->shown[i]->span) {
		struct column *first = table->shown[i];
		size_t need = text_width(first->group),
		       have = span_width(table, i, first->span, gap);

		first->width += need - MIN(need, have);
	}
}

static void print_header(const struct table *table, struct line line)
{
	struct line groups = line;
	bool any = false;

	for (size_t i = 0; i < table->nr_shown; i += table->shown[i]->span) {
		const struct column *first = table->shown[i];
		size_t width = span_width(table, i, first->span, line.gap);

		put_text(&groups, first->group,
			 first->left ? 0 : (width - text_width(first->group) + 1) / 2, width);
		any |= *first->group;
	}
	fputs(any ? "\n" : "", line.out);
	print_cells(table, line, NULL);
	for (size_t i = 0; i < table->nr_shown; i++) {
		fprintf(line.out, "%s%*s", i ? "" : "\n", i ? (int)line.gap : 0, "");
		for (size_t n = 0; n < table->shown[i]->width; n++)
			fputc('-', line.out);
	}
	fputc('\n', line.out);
}

static void print_aligned(struct table *table, struct view *view)
{
	bool continued = table->repeats && view->style.header_once && view->header_printed;
	struct line line = { .out = view->out };

	/* Columns never shrink from one report to the next, so they stay in line. */
	for (size_t i = 0; table->repeats && i < table->nr_shown; i++) {
		view->widths[i] = MAX(view->widths[i], table->shown[i]->width);
		table->shown[i]->width = view->widths[i];
	}
	for (size_t i = table->nr_shown; i--;) {
		struct column *column = table->shown[i], *next = table->shown[i + 1];

		column->span = 1;
		if (next && next->left == column->left && !strcmp(next->group, column->group))
			column->span += next->span;
	}
	make_room_for_groups(table, 2);
	line.gap = span_width(table, 0, table->nr_shown, 2) <= SCREEN_WIDTH ? 2 : 1;
	make_room_for_groups(table, line.gap);

	if (!continued)
		print_header(table, line);
	view->header_printed = true;

	for (size_t i = 0; i < table->nr_rows; i++) {
		bool marked = view->colour && table->rows[i].marked;

		fputs(marked ? MARK_ON : "", view->out);
		if (table->rows[i].text)
			fputs(table->rows[i].text, view->out);
		else
			print_cells(table, line, &table->rows[i]);
		fputs(marked ? MARK_OFF "\n" : "\n", view->out);
	}
}

static void print_scripted(const struct table *table, FILE *out)
{
	for (size_t n = 0; n < table->nr_rows; n++)
		for (size_t i = 0; table->rows[n].cells && i < table->nr_shown; i++)
			fprintf(out, "%s%c", table->rows[n].cells[table->shown[i] - table->columns],
				i + 1 < table->nr_shown ? '\t' : '\n');
}

/* Show the column called @name, or with no name every column. */
static void show_columns(struct table *table, const char *name)
{
	for (size_t i = 0; i < table->nr_columns; i++) {
		struct column *column = &table->columns[i];
		bool shown = column->wanted &&
			     (!name || !strcmp(name, column->name ?: column->title));

		for (const char *const *title = table->view->omitted; title && *title; title++)
			shown &= strcmp(column->title, *title) != 0;
		if (shown)
			table->shown[table->nr_shown++] = column;
	}
}

void table_print(struct table *table)
{
	__autofree char *layout = xstrdup(table->layout);
	char *rest = layout;

	do
		show_columns(table, strsep(&rest, " "));
	while (rest);
	if (table->view->style.scripted)
		print_scripted(table, table->view->out);
	else
		print_aligned(table, table->view);

	for (size_t i = 0; i < table->nr_rows; i++) {
		free_strings(table->rows[i].cells, table->rows[i].cells ? table->nr_columns : 0);
		free(table->rows[i].text);
	}
	free(table->rows);
	for (size_t i = 0; i < table->nr_columns; i++) {
		free(table->columns[i].group);
		free(table->columns[i].title);
	}
}
