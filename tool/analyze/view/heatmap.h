/* SPDX-License-Identifier: GPL-2.0 */
/* Drawing heat maps: on a terminal, with time running down, and as SVG. */
#ifndef IOLAT_TOOL_VIEW_HEATMAP_H
#define IOLAT_TOOL_VIEW_HEATMAP_H

#include "analysis/heat.h"
#include "view/view.h"

/* The caller sets the first two members. */
struct waterfall {
	struct view *view;
	const struct heat *heat;
	uint64_t end_ns; /* of the last line */
	unsigned int lines; /* since the axis was drawn */
	size_t hues_named;
};

/* How many slots a line of the terminal has room for. */
unsigned int waterfall_slots(void);
/* Print a line for each column. The first line has the title and the legend before it. */
void waterfall_print(struct waterfall *waterfall);

#define SVG_SLOTS 72
#define SVG_COLUMNS 480
void view_svg(FILE *out, const struct heat *heat, const char *subject);

/* The words and colours that both kinds of picture use. */
struct number heat_label(const struct heat *heat, uint64_t value);
/* Allocated, such as "Latency of reads". */
char *heat_title(const struct heat *heat);
const char *heat_unit(const struct heat *heat);
/* As 0xRRGGBB. */
uint32_t heat_hue_colour(const struct heat *heat, size_t hue);

#endif
