// SPDX-License-Identifier: GPL-2.0
/* Dispatch and help. */
#include "cmd/commands.h"

/* The reporter knows only the name of a command of iolat-analyze. */
#define ANALYZER(name) (&(const struct command){ name })

/* The first is the default. Those from threshold on share a line of the help. */
static const struct command *commands[] = {
	&stats_command,
	ANALYZER("why"),
	ANALYZER("watch"),
	&list_command,
	&slow_command,
	ANALYZER("top"),
	ANALYZER("run"),
	&export_command,
	ANALYZER("record"),
	ANALYZER("heatmap"),
	ANALYZER("report"),
	ANALYZER("diff"),
	ANALYZER("overhead"),
	ANALYZER("check"),
	&threshold_command,
	&reset_command,
	&enable_command,
	&disable_command,
	NULL,
};

/* Returns 0, for the default, if @word names no command. */
static size_t index_of(const char *word)
{
	for (size_t i = 1; word && commands[i]; i++)
		if (!strcmp(word, commands[i]->name))
			return i;
	return 0;
}

void provide_command(const struct command *command)
{
	commands[index_of(command->name)] = command;
}

static const struct command *find_command(const char *word)
{
	const struct command *command = commands[index_of(word)];

	if (!command->run)
		hand_over_or_fail(word);
	return command;
}

static void print_help(const struct command *command)
{
	if (command->name) {
		printf("Usage: iolat %s %s\n\n%s\n\n", command->name, command->usage,
		       command->summary);
	} else {
		hand_over();
		printf("Usage: iolat %s\n       iolat COMMAND [options] ...\n\n%s\n\n",
		       command->usage, command->summary);
		puts("Commands ('iolat COMMAND --help' describes each):");
		for (size_t i = 1; commands[i] != &threshold_command; i++)
			printf("  %-10s %s\n", commands[i]->name,
			       commands[i]->summary ?: "(needs the package iolat)");
		puts("  threshold, reset, enable and disable change devices; also help and version.\n");
	}
	print_options(command);
	if (command->details)
		printf("\n%s", command->details);
}

int run_command_line(int argc, char **argv)
{
	const struct command *command = find_command(argv[1]);
	int skip = command->name ? 1 : 0, status = EXIT_SUCCESS;
	void *args = must(calloc(1, command->args_size));
	struct operands operands = {};
	enum request request;

	command_name = command->name;
	/* A device that is named like a command can still be given as a path. */
	if (argv[1] && !strcmp(argv[1], "help")) {
		request = REQUEST_HELP;
		command = find_command(argv[2]);
	} else if (argv[1] && !strcmp(argv[1], "version")) {
		request = REQUEST_VERSION;
	} else {
		request =
			parse_options(command, commands, argc - skip, argv + skip, args, &operands);
	}
	if (!skip && operands.count && index_of(operands.words[0]))
		usage_error("the command '%s' goes before the options", operands.words[0]);

	if (request == REQUEST_HELP)
		print_help(command);
	else if (request == REQUEST_VERSION)
		puts("iolat " IOLAT_VERSION);
	else
		status = command->run(args, operands);
	flush_output();
	free(args);
	return status;
}
