/* SPDX-License-Identifier: GPL-2.0 */
/* Replacing an output file atomically. */
#ifndef IOLAT_TOOL_CMD_OUTPUT_H
#define IOLAT_TOOL_CMD_OUTPUT_H

#include <sys/types.h>

#include "source/source.h"

/* Exit unless @path is NULL or ends in @suffix, so that a typo cannot overwrite a recording. */
void output_check_kind(const char *path, const char *suffix);
/*
 * NULL and "-" mean standard output. Exits if @path is a recording. Open one file at a time.
 * It gets @mode, less the readers that any recording of @query does not have.
 */
FILE *output_open(const char *path, mode_t mode, const struct query *query);
/* Returns 0666 less the umask. */
mode_t output_usual_mode(void);
/* Put the file in place. On a failure, or an exit before this, the old file stays. */
void output_close(FILE *out);

#endif
