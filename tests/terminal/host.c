// SPDX-License-Identifier: GPL-2.0
/*
 * iolat on a made-up host, which the file $HOST describes anew before each interval. A line is a
 * disk, with tabs between its name, its reads a second, their time in us, and any of: stuck,
 * suspended, errors, wait=US, on=DISK, model=NAME and comm=NAME. A line can also be "unloaded" or
 * "broken". With $UNPRIVILEGED set, it acts as for a user who is not root.
 */
#include <stdio.h>

#include "../tool/fake.h"
#include "cmd/analyzer.h"

static struct disk *disk_named(const char *name)
{
	for (size_t i = 0; i < fake.catalog.count; i++)
		if (!strcmp(fake.catalog.disks[i]->name, name))
			return fake.catalog.disks[i];
	fake_disk(name);
	return disk_named(name);
}

static void add_process(struct sample *sample, const char *comm)
{
	struct breakdown_row row = { .title = (char *)comm, .by = IOLAT_BY_PROCESS, .pid = 4182 };
	struct io io = io_unknown();

	hist_count(&row.stats.time[IOLAT_PHASE_TOTAL], 20, 100);
	rows_append_copy(&sample->rows, &row);
	row.title = NULL;
	row_free(&row);
	if (fake.ios.count)
		return;
	io.disk = io.label = sample->disk->name;
	io.time_ns = realtime_ns();
	io.total_ns = 700 * NSEC_PER_MSEC;
	io.pid = row.pid;
	io.comm = xstrdup(comm);
	*APPEND(fake.ios.ios, fake.ios.count) = io;
}

static void read_disk(char *line)
{
	struct disk *disk = disk_named(strsep(&line, "\t"));
	struct sample *sample = interval_sample(&fake.counts, disk);
	uint64_t count = atol(strsep(&line, "\t")), us = atol(strsep(&line, "\t")), wait_us = 0;

	*sample = idle_sample(disk);
	sample->span_ns = sample->watched_ns = NSEC_PER_SEC;
	sample->busy_ns = count * us * NSEC_PER_USEC / 2;
	sample->figures = HAS_WAITS | HAS_LIMITS | HAS_STATE;
	for (char *word; (word = strsep(&line, "\t"));) {
		const char *key = strsep(&word, "=");

		if (!strcmp(key, "stuck"))
			sample->inflight =
				(struct inflight){ true, false, 3, 3, 40 * NSEC_PER_SEC };
		else if (!strcmp(key, "suspended"))
			sample->state = (struct state){ IOLAT_STATE_SUSPENDED, NSEC_PER_SEC };
		else if (!strcmp(key, "errors"))
			sample->op[IOLAT_OP_READ].errors = 1;
		else if (!strcmp(key, "wait"))
			wait_us = atol(word);
		else if (!strcmp(key, "on"))
			fake_stack(disk->name, word);
		else if (!strcmp(key, "model") && !disk->identity.model)
			disk->identity.model = xstrdup(word);
		else if (!strcmp(key, "comm"))
			add_process(sample, word);
	}
	/* The times spread by a half to either side, and their mean varies by a fifth. */
	us = us * (90 + lrand48() % 21) / 100;
	for (int i = 2; count && i <= 6; i++)
		add_waiting_io(sample, IOLAT_OP_READ, wait_us * NSEC_PER_USEC,
			       us * NSEC_PER_USEC * i / 4, count / 5);
}

static void read_host(void)
{
	FILE *file = must(fopen(getenv("HOST"), "re"));
	char line[512];

	interval_free(&fake.counts);
	fake.unloaded = false;
	while (fgets(line, sizeof(line), file)) {
		*strchrnul(line, '\n') = '\0';
		if (!strcmp(line, "unloaded"))
			fake.unloaded = true;
		else if (!strcmp(line, "broken"))
			fake.error = "the fake host is broken";
		else
			read_disk(line);
	}
	fclose(file);
}

static struct source *open_either(const struct query *query, struct messages *messages)
{
	return (query->nr_files ? recorded_open : fake_open)(query, messages);
}

int main(int argc, char **argv)
{
	text_init();
	fake.before_interval = read_host;
	fake.privileged = !getenv("UNPRIVILEGED");
	analyzer_init();
	open_source = open_either;
	return run_command_line(argc, argv);
}
