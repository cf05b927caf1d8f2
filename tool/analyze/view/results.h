/* SPDX-License-Identifier: GPL-2.0 */
/* The output of the commands that print one result: why, diff, overhead and check. */
#ifndef IOLAT_TOOL_VIEW_RESULTS_H
#define IOLAT_TOOL_VIEW_RESULTS_H

#include "analysis/overhead.h"
#include "diagnosis/findings.h"
#include "source/installation.h"
#include "view/json.h"
#include "view/report.h"

/* For people, a finding quotes this many of the kernel's messages. */
#define QUOTED_MESSAGES 4

/* A value that is not finite becomes null. */
void json_add_real(struct json_object *object, const char *key, int decimals, double value);
void json_add_message(struct json_object *list, const struct fact *message);
/* The page embeds this. */
struct json_object *json_of_findings(const struct findings *findings);
void view_findings(const struct view *view, const struct findings *findings);

/* Of @format, only the ops, the phase and the percentiles count. */
void view_diff(struct view *view, struct report *const sides[2],
	       const struct report_format *format);

/* A line for a round that has just ended. JSON has the rounds in the result instead. */
void view_round(const struct view *view, const struct experiment *experiment, size_t index);
void view_overhead(struct view *view, const struct experiment *experiment);

/* @module_version is NULL if no module is loaded. */
void view_verdicts(const struct view *view, const struct verdicts *verdicts,
		   const struct utsname *kernel, const char *module_version);

#endif
