// SPDX-License-Identifier: GPL-2.0
/* The words and colours of heat maps. */
#include "base/extras.h"
#include "view/heatmap.h"

struct number heat_label(const struct heat *heat, uint64_t value)
{
	struct number exact = format_setting(value, false), rounded = format_time(value, false);

	if (axis_is_busy(heat->plan.axis))
		return format_percent(value);
	if (heat->plan.axis != AXIS_LATENCY || !value)
		return format_bytes(value, false);
	return text_width(exact.text) <= text_width(rounded.text) ? exact : rounded;
}

char *heat_title(const struct heat *heat)
{
	const char *what = heat->plan.axis == AXIS_SIZE ? "Size" :
							  phase_table[heat->plan.phase].heading;
	char *title = NULL;

	if (axis_table[heat->plan.axis].title)
		return xstrdup(axis_table[heat->plan.axis].title);
	if (heat->plan.ops == BLOCK_OPS)
		return xformat("%s of all I/O", what);

	for_each_op(op, heat->plan.ops)
		text_append(&title, "%s %s %s", title ? "" : what, title ? "and" : "of",
			    op_table[op].plural);
	return title;
}

const char *heat_unit(const struct heat *heat)
{
	return heat->plan.ops == FSYNC_OP ? op_table[IOLAT_OP_FSYNC].plural :
					    axis_table[heat->plan.axis].unit;
}

/* The first seven colours can be told apart with any common kind of colour blindness. */
uint32_t heat_hue_colour(const struct heat *heat, size_t hue)
{
	static const uint32_t colours[MAX_HUES] = {
		0xd55e00, 0x0072b2, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9,
		0x332288, 0x882255, 0x999933, 0x117733, 0xaa4499, 0x777777,
	};

	/* Reads are blue. */
	return colours[heat->plan.by == HUE_OP && hue < 2 ? !hue : hue];
}
