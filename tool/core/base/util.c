// SPDX-License-Identifier: GPL-2.0
#include <locale.h>
#include <wchar.h>
#include <wctype.h>

#include "base/util.h"

#define LAST_CODE_POINT 0x10ffff

const char *command_name;
int failure_status = EXIT_FAILURE;

char *vformat(const char *format, va_list args)
{
	char *text;

	return must(vasprintf(&text, format, args) < 0 ? NULL : text);
}

void print_safely(FILE *out, const char *format, ...)
{
	__autofree char *raw = FORMATTED(format), *safe = text_printable(raw);

	fprintf(out, "%s\n", safe);
}

static void say(char *text)
{
	print_safely(stderr, "iolat: %s", text);
	free(text);
}

void note(const char *format, ...)
{
	say(FORMATTED(format));
}

void fail(const char *format, ...)
{
	say(FORMATTED(format));
	exit(failure_status);
}

void usage_error(const char *format, ...)
{
	say(FORMATTED(format));
	fprintf(stderr, "Try 'iolat %s%s--help'.\n", command_name ?: "", command_name ? " " : "");
	exit(EXIT_USAGE);
}

void *must(void *allocation)
{
	if (!allocation) {
		fputs("iolat: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return allocation;
}

/* The capacity is implied: it doubles whenever @used is a power of two. */
void *grow_array(void *array, size_t used, size_t item_size)
{
	if (!(used & (used - 1)))
		array = must(reallocarray(array, used ? 2 * used : 1, item_size));
	memset((char *)array + used * item_size, 0, item_size);
	return array;
}

char *xformat(const char *format, ...)
{
	return FORMATTED(format);
}

void text_append(char **text, const char *format, ...)
{
	__autofree char *head = *text, *tail = FORMATTED(format);

	*text = xformat("%s%s", head ?: "", tail);
}

char *xstrdup(const char *text)
{
	return text ? must(strdup(text)) : NULL;
}

void free_strings(char **strings, size_t count)
{
	while (count)
		free(strings[--count]);
	free(strings);
}

/* Names are UTF-8, and numbers and dates must not follow the user's locale. */
void text_init(void)
{
	setlocale(LC_CTYPE, "C.UTF-8");
}

/* C0, DEL and C1, which drive a terminal, and the marks that change the direction of text. */
static bool is_control(wchar_t c)
{
	return iswcntrl(c) || c == 0x61c || c == 0x200e || c == 0x200f ||
	       (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x206f);
}

enum audience { FOR_STORAGE, FOR_PEOPLE, FOR_JSON };

static char *escape(const char *text, enum audience audience)
{
	char *copy = must(malloc(strlen("\\u007f") * strlen(text) + 1)), *out = copy;

	while (*text) {
		mbstate_t state = {};
		wchar_t c = 0;
		ssize_t len;

		if (*text >= ' ' && *text <= '~') {
			*out++ = *text++;
			continue;
		}
		len = (ssize_t)mbrtowc(&c, text, strnlen(text, MB_CUR_MAX), &state);
		if (len <= 0 || c > LAST_CODE_POINT ||
		    (audience == FOR_PEOPLE && (is_control(c) || !iswprint(c)))) {
			out += sprintf(out, "\\x%02x", (unsigned char)*text++);
			continue;
		}
		if (audience == FOR_JSON && is_control(c))
			out += sprintf(out, "\\u%04x", (unsigned int)c);
		else
			out = mempcpy(out, text, len);
		text += len;
	}
	*out++ = '\0';
	return must(realloc(copy, out - copy));
}

char *text_valid(const char *text)
{
	return escape(text, FOR_STORAGE);
}

char *text_printable(const char *text)
{
	return escape(text, FOR_PEOPLE);
}

char *text_safe_json(const char *json)
{
	return escape(json, FOR_JSON);
}

size_t text_width(const char *printable)
{
	size_t room = strlen(printable) + 1;
	wchar_t *wide = must(calloc(room, sizeof(*wide)));
	int width = wcswidth(wide, mbstowcs(wide, printable, room));

	free(wide);
	return width;
}

char *text_trimmed(const char *text, size_t length)
{
	for (; length && isspace((unsigned char)*text); length--)
		text++;
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	return must(strndup(text, length));
}

bool are_same(const char *a, const char *b)
{
	return !strcmp(a ?: "", b ?: "");
}

bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

uint64_t realtime_ns(void)
{
	return clock_ns(CLOCK_REALTIME);
}

struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / NSEC_PER_SEC), (long)(ns % NSEC_PER_SEC) };
}

void flush_output(void)
{
	if (fflush(stdout) || ferror(stdout))
		fail("cannot write the output: %s", strerror(errno));
}
