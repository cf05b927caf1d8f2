/* SPDX-License-Identifier: GPL-2.0 */
/* The commands, and their command lines. */
#ifndef IOLAT_TOOL_CMD_COMMANDS_H
#define IOLAT_TOOL_CMD_COMMANDS_H

#include "base/parse.h"
#include "model/tables.h"

/* How a command describes its command line. The parser and the help both follow the description. */

/* The name of choice @i, "" if that number cannot be chosen, or NULL past the last. */
typedef const char *choices_fn(unsigned int i);

/*
 * An option sets one member of its command's arguments. With no @value, that is a bool. With
 * @choices and no @parse, it is the number of the choice, and with @set_of a mask of them.
 */
struct option_def {
	char letter; /* of its short form, or 0 */
	const char *name; /* of its long form, or NULL */
	size_t offset;
	const char *value; /* what the help calls its value */
	const char *help;
	const char *(*parse)(const char *text, void *member); /* returns NULL, or what is wrong */
	choices_fn *choices; /* the help lists them */
	choices_fn *set_of; /* in place of @choices, if several can be chosen */
	const struct option_def *group; /* if set, this stands for those options, at @offset */
};

/* What is left of the command line once the options are taken away. */
struct operands {
	char **words;
	int count;
	char **command; /* what follows "--", up to a NULL, for a command that runs another */
};

struct command {
	const char *name; /* NULL for the default report */
	const char *usage;
	const char *summary; /* one line */
	const char *details; /* whole lines that follow the options in its help; or NULL */
	const struct option_def *options; /* up to an empty one */
	size_t args_size; /* of its own structure of arguments, which starts out zeroed */
	bool runs_command;
	int (*run)(void *args, struct operands operands); /* returns the exit status */
};

/* Each command's file defines a struct args, to which these refer. */
#define ARG(member) offsetof(struct args, member)
/* The end of the struct command in a file that also defines options[] and run(). */
#define COMMAND_OF_THIS_FILE .options = options, .args_size = sizeof(struct args), .run = run

/* clang-format off */
#define STYLE_OPTIONS { .offset = ARG(style), .group = style_options }
#define OP_OPTION(member) \
	{ 0, "op", ARG(member), "OP,...", "only", .set_of = op_choices }
#define PERCENTILES_OPTION(member) \
	{ 0, "percentiles", ARG(member), "LIST", "the percentiles to show (50,99,99.9)", \
	  parse_percentiles }
/* clang-format on */

/* The group of -H, -p and -j, which sets a struct style. */
extern const struct option_def style_options[];

choices_fn op_choices, phase_choices;

/* Parsers for option_def: of a const char *, a path that is not empty, and a struct statistic. */
const char *parse_text(const char *text, void *member);
const char *parse_path(const char *text, void *member);
const char *parse_sort(const char *text, void *member);
/* Set @choice to the number of the one that @text names. */
const char *parse_choice(const char *text, choices_fn *choices, unsigned int *choice);
/* Exit with a usage error if @ops would add fsync to block I/O, or fsync lacks the phase. */
void check_ops(unsigned int ops, enum iolat_phase phase, bool added_up);
/* Exit with a usage error if a parser returned a reason. */
void check_value(const char *what, const char *text, const char *why);

enum request { REQUEST_RUN, REQUEST_HELP, REQUEST_VERSION };

/*
 * Fill in @args and @operands, or exit with a usage error. @all ends with NULL, and serves to tell
 * another command's option from an unknown one.
 */
enum request parse_options(const struct command *command, const struct command *const *all,
			   int argc, char **argv, void *args, struct operands *operands);
void print_options(const struct command *command);

/* The commands. Each has a file of its own, and a place in the list in commands.c. */

extern const struct command stats_command, list_command, slow_command, export_command,
	threshold_command, reset_command, enable_command, disable_command;

/* iolat-analyze puts each of its commands in the place that the list has for that name. */
void provide_command(const struct command *command);
/* Run a whole command line, and return its exit status. */
int run_command_line(int argc, char **argv);

/*
 * The reporter passes a command line that it cannot serve to iolat-analyze, with exec. It must not
 * have printed anything yet, or changed anything that a process inherits.
 */

/* Keep a copy of the arguments, which parsing reorders. Only the reporter calls this. */
void hand_over_prepare(int argc, char **argv);
/* Returns a negative errno if iolat-analyze cannot be run, or is this very process. */
int hand_over(void);
/* The same, but exit with an error which says that @what needs that program. */
_Noreturn void hand_over_or_fail(const char *what);

#endif
