// SPDX-License-Identifier: GPL-2.0
/* iolat slow */
#include <stdlib.h>

#include "cmd/commands.h"
#include "source/slow.h"
#include "util.h"
#include "view/view.h"

/* Frees @list. */
static void print_ios(struct view *view, struct io_list list)
{
	view_ios(view, &list);
	flush_output();
	io_list_free(&list);
}

int cmd_slow(struct options *options)
{
	struct view view = view_for_stdout(options);
	struct outlier_reader reader = {};
	struct snapshot snapshot;
	struct live live;

	if (options->follow && options->stuck)
		usage_error("choose one of --follow and --stuck");
	options->header_once = true;

	snapshot = live_open(&live, options->operands, options->nr_operands, false);
	live_warn_all(&live, &snapshot);
	print_ios(&view,
		  options->stuck ? read_stuck(&live, &snapshot) : read_outliers(&live, &reader));
	while (options->follow) {
		wait_for_outliers(&live, &reader);
		print_ios(&view, read_outliers(&live, &reader));
	}

	outlier_reader_finish(&reader);
	snapshot_free(&snapshot);
	live_close(&live);
	return EXIT_SUCCESS;
}
