// SPDX-License-Identifier: GPL-2.0
#include "base/readers.h"
#include "cmd/input.h"

const char *parse_file(const char *text, void *member)
{
	struct files *files = member;

	if (files->count == MAX_FILES)
		return "at most 500 recordings can be merged";
	files->paths[files->count++] = text;
	return NULL;
}

const struct option_def input_options[] = {
	{ 'f', "file", offsetof(struct input_args, files), "FILE",
	  "read a recording; several are merged", parse_file },
	{ 0, "from", offsetof(struct input_args, from), "WHEN",
	  "start of the range; with no -f, in iolat-record's file", parse_text },
	{ 0, "to", offsetof(struct input_args, to), "WHEN",
	  "end of the range: 03:00, noon, ISO 8601, -1h30m", parse_text },
	{},
};

struct schedule take_schedule(struct operands *operands)
{
	struct schedule schedule = { .count = UINT64_MAX };
	char **end = operands->words + operands->count, **word = operands->words;

	while (word < end && !looks_like_time(*word))
		word++;
	operands->count = (int)(word - operands->words);
	if (word == end)
		return schedule;

	check_value("interval", word[0], parse_interval(word[0], &schedule.interval_ns));
	if (end - word > 2 || (end - word == 2 && !looks_like_time(word[1])))
		usage_error("'%s' is out of place: devices come first, then interval and count",
			    end[-1]);
	if (end - word == 2)
		check_value("count", word[1], parse_count(word[1], &schedule.count));
	return schedule;
}

void input_default_to_recording(struct input_args *args)
{
	if (!args->files.count)
		parse_file(DEFAULT_RECORDING, &args->files);
}

struct query input_query(struct query query, struct input_args *args, struct operands names)
{
	if (args) {
		if (args->from || args->to)
			input_default_to_recording(args);
		query.files = args->files.paths;
		query.nr_files = args->files.count;
		query.from = args->from;
		query.to = args->to;
	}
	query.names = names.words;
	query.nr_names = names.count;
	return query;
}

struct source *input_open(struct input *input, struct query query, struct input_args *args,
			  struct operands names)
{
	query = input_query(query, args, names);
	*input = (struct input){};
	input->source = open_source(&query, &input->messages);
	messages_print(&input->messages);
	return input->source;
}

static void release(struct input_slot *slot)
{
	selection_free(&slot->disks);
	interval_free(&slot->interval);
	slot->disks = (struct selection){};
}

static struct selection *read_into(struct input *input, struct input_slot *slot,
				   bool (*read)(struct source *source, struct interval *interval))
{
	struct interval interval;
	bool got;

	release(slot);
	got = read(input->source, &interval);
	/* Notices from a source with locks wait for input_unlock(). */
	if (input->messages.error || !input->source->ops->unlock)
		input_unlock(input);
	if (!got)
		return NULL;

	slot->interval = interval;
	slot->disks = selection_of(&slot->interval, input->source);
	return &slot->disks;
}

struct selection *input_total(struct input *input)
{
	return read_into(input, &input->total, input->source->ops->total);
}

uint64_t input_start(struct input *input, struct pace pace, uint64_t count)
{
	input->left = count;
	return input->source->ops->start(input->source, &pace);
}

struct selection *input_next(struct input *input)
{
	struct source *source = input->source;

	if (!input->left)
		return NULL;

	input->left = !source->ops->wait || source->ops->wait(source) ? input->left - 1 : 0;
	return read_into(input, &input->latest, source->ops->next);
}

struct selection *input_next_to_print(struct input *input, struct view *view)
{
	const struct interval *interval = &input->latest.interval;
	uint64_t last_end_ns = interval->end_ns;

	flush_output();
	if (!input_next(input))
		return NULL;

	input_unlock(input);
	if (interval->kind == INTERVAL_PAST && last_end_ns && interval->start_ns > last_end_ns)
		view_gap(view, last_end_ns, interval->start_ns);
	return &input->latest.disks;
}

void input_unlock(struct input *input)
{
	if (input->source->ops->unlock)
		input->source->ops->unlock(input->source);
	messages_print(&input->messages);
}

int input_close(struct input *input)
{
	bool incomplete = input->source->incomplete;

	release(&input->total);
	release(&input->latest);
	input->source->ops->close(input->source);
	messages_print(&input->messages);
	return incomplete ? EXIT_FAILURE : EXIT_SUCCESS;
}
