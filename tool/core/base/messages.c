// SPDX-License-Identifier: GPL-2.0
/* Notices and errors that wait for a command to print them. */
#include "base/util.h"

bool set_error(struct messages *messages, const char *format, ...)
{
	messages->error = messages->error ?: FORMATTED(format);
	return false;
}

bool set_usage_error(struct messages *messages, const char *format, ...)
{
	messages->bad_usage |= !messages->error;
	messages->error = messages->error ?: FORMATTED(format);
	return false;
}

void add_notice(struct messages *messages, const char *format, ...)
{
	*APPEND(messages->notices, messages->nr_notices) = FORMATTED(format);
}

void messages_free(struct messages *messages)
{
	free_strings(messages->notices, messages->nr_notices);
	free(messages->error);
	*messages = (struct messages){};
}

void messages_print(struct messages *messages)
{
	for (size_t i = 0; i < messages->nr_notices; i++)
		note("%s", messages->notices[i]);
	if (messages->bad_usage)
		usage_error("%s", messages->error);
	if (messages->error)
		fail("%s", messages->error);
	messages_free(messages);
}
