// SPDX-License-Identifier: GPL-2.0
/* Reading the JSON that fio prints. */
#include <json.h>

#include "cmd/overhead.h"

#define FEWEST_READS_FOR_P99 100

/* Returns NAN unless there is a positive number at the JSON pointer @path. */
static double positive_at(json_object *root, const char *path)
{
	json_object *value;

	if (json_pointer_get(root, path, &value) || json_object_get_double(value) <= 0)
		return NAN;
	return json_object_get_double(value);
}

static const char *read_round(json_object *root, struct round *round)
{
	double reads = positive_at(root, "/jobs/0/read/total_ios");
	double iops = positive_at(root, "/jobs/0/read/iops");
	double p99_ns = positive_at(root, "/jobs/0/read/lat_ns/percentile/99.000000");

	if (positive_at(root, "/jobs/0/error") > 0)
		return "its report has an error";
	if (isnan(reads) || isnan(iops))
		return "its report has no reads";
	round->reads = integer_of(reads);
	round->figure[ROUND_IOPS] = iops;
	round->figure[ROUND_P99_NS] = reads < FEWEST_READS_FOR_P99 ? NAN : p99_ns;
	return NULL;
}

const char *fio_report_parse(const char *text, struct round *round)
{
	/* fio prints some of its notes before the JSON. */
	json_object *root = json_tokener_parse(strchrnul(text, '{'));
	const char *why = root ? read_round(root, round) : "its report is not JSON";

	json_object_put(root);
	return why;
}
