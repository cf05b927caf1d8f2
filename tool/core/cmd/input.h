/* SPDX-License-Identifier: GPL-2.0 */
/* How a command reads its source. These functions print its notices, and exit on its errors. */
#ifndef IOLAT_TOOL_CMD_INPUT_H
#define IOLAT_TOOL_CMD_INPUT_H

#include <sys/types.h>

#include "cmd/commands.h"
#include "view/view.h"

#define MAX_FILES 500

struct input_args {
	struct files {
		const char *paths[MAX_FILES];
		size_t count;
	} files;
	const char *from;
	const char *to;
};

/* The group of -f, --from and --to, which sets a struct input_args. */
extern const struct option_def input_options[];
/* clang-format off */
#define INPUT_OPTIONS { .offset = ARG(input), .group = input_options }
/* clang-format on */

const char *parse_file(const char *text, void *member);

/* The operands "interval [count]". */
struct schedule {
	uint64_t interval_ns; /* 0 if none was given */
	uint64_t count; /* UINT64_MAX if none was given */
};

/* Remove the interval and the count from the end of the operands. */
struct schedule take_schedule(struct operands *operands);

/* An interval and the selection of its disks. */
struct input_slot {
	struct interval interval;
	struct selection disks;
};

struct input {
	struct source *source;
	struct messages messages;
	uint64_t left; /* how many more intervals input_next() may give */
	struct input_slot total, latest;
};

/* Complete @query from the command line. @args may be NULL. */
struct query input_query(struct query query, struct input_args *args, struct operands names);
/* The same, and open its source. */
struct source *input_open(struct input *input, struct query query, struct input_args *args,
			  struct operands names);
/* For a command that reads only recordings, and takes the service's unless -f names one. */
void input_default_to_recording(struct input_args *args);
/* All that the source knows so far. The result holds until the next call, or input_close(). */
struct selection *input_total(struct input *input);
/* Returns the step that the source chose. */
uint64_t input_start(struct input *input, struct pace pace, uint64_t count);
/* Likewise for the next interval, or NULL at the end. A stop signal ends the last one early. */
struct selection *input_next(struct input *input);
/* The same, for a command that prints each interval: it unlocks the source, and names any gap. */
struct selection *input_next_to_print(struct input *input, struct view *view);
/* Call this before any output, which can wait for ever behind a pager. */
void input_unlock(struct input *input);
/* Returns the exit status. */
int input_close(struct input *input);

/* Replacing an output file atomically. */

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
