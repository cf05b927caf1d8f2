/* SPDX-License-Identifier: GPL-2.0 */
/* Findings as text and as JSON. The page embeds that JSON. */
#ifndef IOLAT_TOOL_VIEW_FINDINGS_H
#define IOLAT_TOOL_VIEW_FINDINGS_H

#include "diagnosis/findings.h"
#include "view/json.h"

/* For people, a finding quotes this many of the kernel's messages. */
#define QUOTED_MESSAGES 4

void json_add_message(struct json_object *list, const struct fact *message);
struct json_object *json_of_findings(const struct findings *findings);
void view_findings(const struct view *view, const struct findings *findings);

#endif
