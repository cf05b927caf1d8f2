/* SPDX-License-Identifier: GPL-2.0 */
/* A number or a text to be shown. Its kind says how it is written, in every view alike. */
#ifndef IOLAT_TOOL_MODEL_VALUE_H
#define IOLAT_TOOL_MODEL_VALUE_H

#include "base/format.h"
#include "model/io.h"

/* The kinds from AS_RATE on are an amount over a time. */
enum value_kind {
	AS_TEXT,
	AS_INTEGER,
	AS_COUNT,
	AS_BYTES,
	AS_TIME,
	AS_RATE,
	AS_BANDWIDTH,
	AS_SHARE
};

struct value {
	enum value_kind kind;
	uint64_t amount; /* or IO_UNKNOWN */
	uint64_t span_ns;
	const char *text; /* if set, a table shows this in place of the amount */
};

/* Texts stand on the left of their column, and numerals on the right. NULL is unknown. */
#define TEXT(text) ((struct value){ AS_TEXT, IO_UNKNOWN, 0, text })
#define NUMERAL(text) ((struct value){ AS_INTEGER, IO_UNKNOWN, 0, text })
#define VALUE(...) ((struct value){ __VA_ARGS__ })
#define VALUE_IF(known, kind, amount) VALUE(kind, (known) ? (amount) : IO_UNKNOWN)

/* Times are in ns and rates per second. NAN if it is unknown. */
double value_number(struct value value);
struct number value_format(struct value value, bool exact);

#endif
