/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How code below cmd/ reports trouble, since it neither prints nor exits. A function that can
 * fail takes a struct messages, or belongs to an object that points to one, and returns false.
 */
#ifndef IOLAT_TOOL_BASE_MESSAGES_H
#define IOLAT_TOOL_BASE_MESSAGES_H

#include "base/util.h"

/* A zeroed structure is empty. It has no lock, so each thread needs its own. */
struct messages {
	char *error; /* the first failure, since later ones only follow from it; or NULL */
	bool bad_usage; /* the error lies in what the user typed */
	char **notices; /* what the user should know, although the work goes on */
	size_t nr_notices;
};

/* Both return false, so that a caller can return their result. */
PRINTF(2, 3) bool set_error(struct messages *messages, const char *format, ...);
PRINTF(2, 3) bool set_usage_error(struct messages *messages, const char *format, ...);
PRINTF(2, 3) void add_notice(struct messages *messages, const char *format, ...);
void messages_free(struct messages *messages);

/* For commands: print the notices and forget them. Then, if there is an error, exit with it. */
void messages_print(struct messages *messages);

#endif
