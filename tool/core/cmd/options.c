// SPDX-License-Identifier: GPL-2.0
/* Parsing a command's options, and printing their help. */
#include <getopt.h>

#include "cmd/commands.h"
#include "view/view.h"

#define MAX_OPTIONS 32
/* getopt_long() returns this plus the index for a long option, and the letter for a short one. */
#define FIRST_LONG 256
#define HELP_COLUMN 22

#define for_each_option(option, list) \
	for (const struct option_def *(option) = (list); (option)->help; (option)++)

const struct option_def style_options[] = {
	{ 'H', NULL, offsetof(struct style, scripted), NULL,
	  "for scripts: no headers, and tabs between fields" },
	{ 'p', NULL, offsetof(struct style, exact), NULL, "exact numbers, with times in ns" },
	{ 'j', "json", offsetof(struct style, json), NULL, "JSON, one object on each line" },
	{},
};

/* Copy @options to @out, with the members of each group in its place. Returns the end of @out. */
static struct option_def *expand(struct option_def *out, const struct option_def *options,
				 size_t offset)
{
	for (; options && (options->help || options->group); options++) {
		if (options->group) {
			out = expand(out, options->group, options->offset);
		} else {
			*out = *options;
			out++->offset += offset;
		}
	}
	*out = (struct option_def){};
	return out;
}

const char *op_choices(unsigned int i)
{
	return i < IOLAT_NR_ALL_OPS ? op_table[i].name : NULL;
}

const char *phase_choices(unsigned int i)
{
	return i < IOLAT_NR_ALL_PHASES ? phase_table[i].name : NULL;
}

/* Such as "@lead a, b or c". The next call overwrites it. */
static const char *list_choices(const char *lead, choices_fn *choices)
{
	static char text[256];
	const char *joint = " ";
	size_t length = snprintf(text, sizeof(text), "%s", lead);

	for (unsigned int i = 0; choices(i) && length < sizeof(text); i++) {
		if (!*choices(i))
			continue;
		length += snprintf(text + length, sizeof(text) - length, "%s%s",
				   choices(i + 1) ? joint : " or ", choices(i));
		joint = ", ";
	}
	return text;
}

const char *parse_choice(const char *text, choices_fn *choices, unsigned int *choice)
{
	for (*choice = 0; choices(*choice); ++*choice)
		if (*text && !strcasecmp(text, choices(*choice)))
			return NULL;
	return list_choices("choose", choices);
}

struct choice_set {
	choices_fn *choices;
	unsigned int *mask;
};

static const char *add_choice(const char *item, void *data)
{
	const struct choice_set *set = data;
	unsigned int choice;
	const char *why = parse_choice(item, set->choices, &choice);

	*set->mask |= why ? 0 : BIT(choice);
	return why;
}

const char *parse_text(const char *text, void *member)
{
	*(const char **)member = text;
	return NULL;
}

const char *parse_path(const char *text, void *member)
{
	return *text ? parse_text(text, member) : "it is empty";
}

const char *parse_sort(const char *text, void *member)
{
	unsigned int keys = (OP_STATISTICS & ~BIT(STAT_COUNT)) | BIT(STAT_WAIT) | BIT(STAT_NAME);
	struct statistic *sort = member;

	if (statistic_find(text, keys, sort))
		return NULL;
	if (parse_percentile(text, &sort->percentile))
		return "choose name, iops, bw, mean, wait, max, outliers, errors or a percentile such as p99";
	sort->kind = STAT_PERCENTILE;
	return NULL;
}

void check_value(const char *what, const char *text, const char *why)
{
	if (why)
		usage_error("bad %s '%s': %s", what, text, why);
}

void check_ops(unsigned int ops, enum iolat_phase phase, bool added_up)
{
	if (ops & FSYNC_OP && phase != IOLAT_PHASE_TOTAL)
		usage_error("fsync has only a total time, which is what its caller felt");
	if (ops & FSYNC_OP && ops & BLOCK_OPS && added_up)
		usage_error("fsync is no block I/O, so here it does not go with other ops");
}

static void set_option(const struct option_def *option, const char *text, void *args)
{
	void *member = (char *)args + option->offset;
	const char *why = NULL;

	if (!option->value)
		*(bool *)member = true;
	else if (option->parse)
		why = option->parse(text, member);
	else if (option->set_of)
		why = parse_list(text, add_choice, &(struct choice_set){ option->set_of, member });
	else
		why = parse_choice(text, option->choices, member);

	if (why && option->letter)
		check_value((char[]){ '-', option->letter, '\0' }, text, why);
	else if (why)
		usage_error("bad --%s '%s': %s", option->name, text, why);
}

/* getopt_long() did not know an option in @word. */
static _Noreturn void refuse_option(const struct command *command, const struct command *const *all,
				    const char *word)
{
	const char *name = command->name ?: "a report";
	bool is_short = optopt && optopt < FIRST_LONG;
	struct option_def options[MAX_OPTIONS + 1];
	size_t length = strcspn(word, "=");

	/* The reporter does not know the options of the other commands. */
	hand_over();
	for (; *all; all++) {
		expand(options, (*all)->options, 0);
		for_each_option(option, options) {
			if (is_short && option->letter == optopt)
				usage_error("-%c does not go with %s", optopt, name);
			if (!optopt && option->name && length == strlen(option->name) + 2 &&
			    starts_with(word + 2, option->name))
				usage_error("--%s does not go with %s", option->name, name);
		}
	}
	if (is_short && !starts_with(word, "--"))
		usage_error("unknown option -%c", optopt);
	usage_error("unknown or ambiguous option %s", word);
}

enum request parse_options(const struct command *command, const struct command *const *all,
			   int argc, char **argv, void *args, struct operands *operands)
{
	struct option longs[MAX_OPTIONS + 3] = { { "help", .val = 'h' },
						 { "version", .val = 'V' } };
	char shorts[2 * MAX_OPTIONS + 4] = ":hV";
	struct option_def options[MAX_OPTIONS + 1];
	enum request request = REQUEST_RUN;
	char **rest = NULL;
	int nr_longs = 2, found;

	for (int i = 1; command->runs_command && i < argc; i++) {
		if (!strcmp(argv[i], "--")) {
			rest = argv + i + 1;
			argc = i;
		}
	}

	expand(options, command->options, 0);
	for_each_option(option, options) {
		if (option->name)
			longs[nr_longs++] = (struct option){ option->name, !!option->value, NULL,
							     FIRST_LONG + (int)(option - options) };
		if (option->letter)
			sprintf(strchr(shorts, '\0'), "%c%s", option->letter,
				option->value ? ":" : "");
	}

	/* Hide a range such as -2h..-1h from getopt behind a space, which parse_when() skips. */
	for (int i = 1; i < argc; i++)
		if (argv[i][0] == '-' && isdigit((unsigned char)argv[i][1]) &&
		    strstr(argv[i], ".."))
			argv[i] = xformat(" %s", argv[i]);

	while ((found = getopt_long(argc, argv, shorts, longs, NULL)) != -1) {
		if (found == ':')
			usage_error("%s needs a value", argv[optind - 1]);
		if (found == '?')
			refuse_option(command, all, argv[optind - 1]);
		if (found == 'h' || (found == 'V' && !request))
			request = found == 'h' ? REQUEST_HELP : REQUEST_VERSION;
		for_each_option(option, options)
			if (found == option->letter || found == FIRST_LONG + option - options)
				set_option(option, optarg, args);
	}
	*operands = (struct operands){ argv + optind, argc - optind, rest };
	if (command->runs_command && !request && !(rest && *rest))
		usage_error("put the command after --, as in 'iolat run sda -- fio job.fio'");
	return request;
}

void print_options(const struct command *command)
{
	struct option_def options[MAX_OPTIONS + 1];

	expand(options, command->options, 0);
	puts("Options:");
	for_each_option(option, options) {
		choices_fn *choices = option->choices ?: option->set_of;
		int width = printf("  ");

		if (option->letter)
			width += printf("-%c%s", option->letter, option->name ? ", " : "");
		if (option->name)
			width += printf("--%s", option->name);
		width += printf(" %s", option->value ?: "");
		printf("%*s %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "",
		       choices ? list_choices(option->help, choices) : option->help);
	}
}
