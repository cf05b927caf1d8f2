// SPDX-License-Identifier: GPL-2.0
#include "model/value.h"

double value_number(struct value value)
{
	if (value.amount == IO_UNKNOWN || (value.kind >= AS_RATE && !value.span_ns))
		return NAN;
	if (value.kind == AS_SHARE)
		return fmin((double)value.amount / (double)value.span_ns, 1);
	return value.kind >= AS_RATE ? per_second(value.amount, value.span_ns) :
				       (double)value.amount;
}

struct number value_format(struct value value, bool exact)
{
	double number = value_number(value);

	if (isnan(number))
		return format_number(ABSENT);
	switch (value.kind) {
	case AS_COUNT:
		return format_count(value.amount, exact);
	case AS_BYTES:
		return format_bytes(value.amount, exact);
	case AS_TIME:
		return format_time(value.amount, exact);
	case AS_RATE:
		return format_per_second(number, exact);
	case AS_BANDWIDTH:
		return format_bandwidth(number, exact);
	case AS_SHARE:
		return format_number("%.0f%%", 100 * number);
	default:
		return format_integer(value.amount);
	}
}
