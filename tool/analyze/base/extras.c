// SPDX-License-Identifier: GPL-2.0
#include "base/extras.h"

void mean_add(uint64_t *mean, uint64_t *rest, uint64_t sum_weight, uint64_t value, uint64_t weight)
{
	__uint128_t sum = (__uint128_t)*mean * sum_weight + *rest + (__uint128_t)value * weight;

	sum_weight = sum_weight + weight ?: 1;
	*mean = sum / sum_weight;
	*rest = sum % sum_weight;
}

static int compare_down(const void *a, const void *b, void *offset)
{
	return COMPARE(*(const double *)(b + *(size_t *)offset),
		       *(const double *)(a + *(size_t *)offset));
}

void sort_down(void *array, size_t count, size_t item_size, size_t offset)
{
	if (count)
		qsort_r(array, count, item_size, compare_down, &offset);
}

struct number format_percent(uint64_t percent)
{
	return format_number("%" PRIu64 "%%", percent);
}

void command_append(char **command, const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:@";
	__autofree char *printable = text_printable(word), *quoted = xstrdup("");
	/* Within $'', a shell turns each \xNN of a printable text back into its byte. */
	bool dollar = strcmp(printable, word) != 0;

	if (*word && !word[strspn(word, plain)])
		return text_append(command, " %s", word);
	for (; *word; word++) {
		if (dollar)
			text_append(&quoted, strchr("'\\", *word) ? "\\%c" : "%c", *word);
		else
			text_append(&quoted, *word == '\'' ? "'\\''" : "%c", *word);
	}
	free(printable);
	printable = text_printable(quoted);
	text_append(command, " %s'%s'", dollar ? "$" : "", printable);
}
