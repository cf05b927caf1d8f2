// SPDX-License-Identifier: GPL-2.0
/* libFuzzer's entry to the tool's own parsers. $TARGET chooses one. */
#include <netlink/genl/genl.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "source/client.h"
#include "source/machine.h"
#include "store/codec.h"
#include "base/util.h"
#include "base/extras.h"

static void netlink(const void *bytes, size_t size)
{
	struct nlmsghdr *reply = must(calloc(1, NLMSG_SPACE(size)));
	struct reading reading = {};
	struct device_decoder decoder = { &reading };
	struct breakdown_row row = {};
	struct module_state module;
	struct io_list ios = {};

	reply->nlmsg_len = NLMSG_LENGTH(size);
	memcpy(NLMSG_DATA(reply), bytes, size);
	decode_module(reply, &module);
	decode_row(reply, &row);
	decode_ios(reply, &(struct io_reply){}, &ios);
	if (!decode_device(reply, &decoder))
		decode_device(reply, &decoder);

	row_free(&row);
	io_list_free(&ios);
	reading_free(&reading);
	free(reply);
}

/* What a decoder accepts can be merged, written again and read back. */
static void check_sections(struct sections *sections)
{
	struct sections again = {}, sum = {};
	struct blob copy = sections_encode(sections);
	struct host_sample host = {};
	struct sample sample = { .figures = ALL_FIGURES };

	blob_seal(&copy, 1, 1);
	if (!blob_decode(copy.bytes, copy.size, 1, 1, &again))
		abort();
	sections_add(&sum, sections);
	sections_add(&sum, &again);
	sections_keep_busiest(&sum, 1);
	sample_from_sections(sections, &sample);
	host_from_sections(&again, &host);

	sample_free(&sample);
	host_sample_free(&host);
	sections_free(&again);
	sections_free(&sum);
	free(copy.bytes);
}

static void blob(const void *bytes, size_t size)
{
	struct sections sections = {};

	if (blob_decode(bytes, size, 1, 1, &sections))
		check_sections(&sections);
	sections_free(&sections);
}

/* The input gets the right checksum, which the fuzzer could not find. */
static void sealed_blob(const void *bytes, size_t size)
{
	struct blob copy = { memcpy(must(malloc(size + 1)), bytes, size), size };

	if (blob_has_sections(bytes, size)) {
		blob_seal(&copy, 1, 1);
		blob(copy.bytes, size);
	}
	free(copy.bytes);
}

static void times(const void *bytes, size_t size)
{
	const uint64_t now_ns = 1798185600 * NSEC_PER_SEC;
	char *text = must(strndup(bytes, size));
	struct percentiles percentiles;
	struct bounds bounds;
	uint64_t ns;

	if (!parse_when(text, &(struct clock){ now_ns, now_ns, size % 2 * now_ns }, &ns) &&
	    ns > LAST_TIME_NS)
		abort();
	parse_interval(text, &ns);
	parse_bounds(text, &bounds);
	parse_percentiles(text, &percentiles);
	free(text);
}

static void names(const void *bytes, size_t size)
{
	char *text = must(strndup(bytes, size)), *shown = text_printable(text);

	if (strpbrk(shown, "\033\r\n") || text_width(shown) > 4 * size)
		abort();
	looks_like_time(text);
	free(resolve_name(text).disk);
	free(shown);
	free(text);
}

static void (*target)(const void *bytes, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static const struct {
		const char *name;
		void (*run)(const void *bytes, size_t size);
	} targets[] = { { "netlink", netlink },
			{ "format1", blob },
			{ "format2", sealed_blob },
			{ "times", times },
			{ "names", names } };

	text_init();
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		if (!strcmp(getenv("TARGET") ?: "", targets[i].name))
			target = targets[i].run;
	if (!target)
		fail("set TARGET to netlink, format1, format2, times or names");
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	target(bytes, size);
	return 0;
}
