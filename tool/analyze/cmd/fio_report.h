/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the JSON that fio prints. */
#ifndef IOLAT_TOOL_CMD_FIO_REPORT_H
#define IOLAT_TOOL_CMD_FIO_REPORT_H

#include "analysis/overhead.h"

/* Fill in all of @round but its CPU time. Returns NULL, or what is wrong with the report. */
const char *fio_report_parse(const char *text, struct round *round);

#endif
