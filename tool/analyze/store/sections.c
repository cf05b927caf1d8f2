// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <limits.h>
#include <zlib.h>

#include "base/extras.h"
#include "model/keyed.h"
#include "store/sections.h"

/* A blob begins with a zero byte, a byte that says where its texts are, and the checksum. */
enum { TEXTS_IN_PLACE, TEXTS_POOLED };
#define MARK_SIZE 2
#define HEADER_SIZE (MARK_SIZE + sizeof(uint32_t))
#define TAG_ORDER 4
/* Texts of fewer bytes than this are not worth compressing. */
#define MIN_POOL_SIZE 128
/* Deflate cannot compress by more than this, so damage cannot cause a huge allocation. */
#define MAX_RATIO 1032

static int compare_ids(const void *id, const void *section)
{
	const struct section_id *a = id, *b = &((const struct section *)section)->id;
	int order = COMPARE(a->type, b->type);

	for (size_t i = 0; !order && i < ARRAY_SIZE(a->numbers); i++)
		order = COMPARE(a->numbers[i], b->numbers[i]);
	return order ?: strcmp(a->name ?: "", b->name ?: "");
}

struct section *sections_get(struct sections *sections, const struct section_id *id)
{
	size_t count = sections->count;
	struct section *section = SEARCH_OR_ADD(id, sections->list, sections->count, compare_ids);

	if (sections->count > count) {
		section->id = *id;
		section->id.name = xstrdup(id->name);
	}
	return section;
}

bool coder_enter(struct coder *coder, struct section_id id)
{
	struct sections *all = coder->sections;

	coder->section = coder->taking ? SEARCH(&id, all->list, all->count, compare_ids) :
					 sections_get(all, &id);
	return coder->section;
}

static struct field *find_field(const struct section *section, uint64_t tag)
{
	for (size_t i = 0; i < section->nr_fields; i++)
		if (section->fields[i].tag == tag)
			return &section->fields[i];
	return NULL;
}

void section_add(struct section *section, const struct field *field)
{
	struct field *sum;

	if (!field->value && !field->weight && !field->hist.nr_buckets && !field->hist.sum_ns)
		return;
	sum = find_field(section, field->tag) ?: APPEND(section->fields, section->nr_fields);
	sum->tag = field->tag;
	switch (field->tag % NR_MERGE_RULES) {
	case MERGE_SUM:
		sum->value += field->value;
		break;
	case MERGE_MAX:
		sum->value = MAX(sum->value, field->value);
		break;
	case MERGE_MEAN:
		mean_add(&sum->value, &sum->rest, sum->weight, field->value, field->weight);
		sum->weight += field->weight;
		break;
	default:
		hist_add(&sum->hist, &field->hist);
	}
}

struct field section_take(struct section *section, uint64_t tag)
{
	struct field *field = find_field(section, tag), taken = { tag };

	if (field) {
		taken = *field;
		field->hist = (struct hist){};
		section->nr_taken++;
	}
	return taken;
}

void sections_add(struct sections *sum, const struct sections *sections)
{
	for_each_item(part, sections->list, sections->count) {
		struct section *section = sections_get(sum, &part->id);

		for_each_item(field, part->fields, part->nr_fields)
			section_add(section, field);
	}
}

void sections_free(struct sections *sections)
{
	for_each_item(section, sections->list, sections->count) {
		for_each_item(field, section->fields, section->nr_fields)
			hist_free(&field->hist);
		free(section->fields);
		free(section->id.name);
	}
	free(sections->list);
	*sections = (struct sections){};
}

static void put_section(struct bit_writer *w, const struct section *section, bool pooled)
{
	put_number(w, section->id.type);
	for (size_t i = 0; i < ARRAY_SIZE(section->id.numbers); i++)
		put_number(w, section->id.numbers[i]);
	if (!pooled)
		put_text(w, section->id.name ?: "");
	put_number(w, section->nr_fields);
	for_each_item(field, section->fields, section->nr_fields) {
		put_code(w, field->tag, TAG_ORDER);
		if (field->tag % NR_MERGE_RULES == MERGE_HIST)
			put_hist(w, &field->hist);
		else
			put_number(w, field->value);
		if (field->tag % NR_MERGE_RULES == MERGE_MEAN)
			put_number(w, field->weight);
	}
}

/*
 * A pool has the texts of a sample, each with a zero byte, compressed together. The paths of cgroups
 * are long, share most of their parts, and recur for each disk and process.
 */
static void put_pool(struct bit_writer *w, const struct sections *sections, size_t size)
{
	__autofree uint8_t *packed = must(malloc(compressBound(size)));
	__autofree char *pool = must(malloc(size));
	uLongf packed_size = compressBound(size);
	char *end = pool;

	for_each_item(section, sections->list, sections->count)
		end = stpcpy(end, section->id.name ?: "") + 1;
	/* With that much room, zlib fails only for want of memory. */
	if (compress(packed, &packed_size, (const Bytef *)pool, size))
		must(NULL);
	put_number(w, packed_size);
	put_number(w, size);
	for (size_t i = 0; i < packed_size; i++)
		put_bits(w, packed[i], 8);
}

/* Returns the allocated texts. One more zero byte ends the last, even in a damaged pool. */
static char *get_pool(struct bit_reader *r, const char **end)
{
	size_t packed_size = get_below(r, r->size), size = get_below(r, MAX_RATIO * packed_size);
	__autofree uint8_t *packed = must(malloc(packed_size + 1));
	char *pool = must(calloc(size + 1, 1));
	uLongf got = size;

	for (size_t i = 0; i < packed_size; i++)
		packed[i] = get_bits(r, 8);
	r->damaged = r->damaged || uncompress((Bytef *)pool, &got, packed, packed_size) ||
		     got != size;
	*end = pool + size;
	return pool;
}

/* @pooled is the section's text from the pool, or NULL if the texts are in place. */
static void get_section(struct bit_reader *r, const char *pooled, struct sections *sections)
{
	struct section_id id = { get_number(r) };
	struct section *section;

	for (size_t i = 0; i < ARRAY_SIZE(id.numbers); i++)
		id.numbers[i] = get_number(r);
	id.name = !pooled ? get_text(r) : *pooled ? xstrdup(pooled) : NULL;
	section = sections_get(sections, &id);
	free(id.name);
	for (uint64_t left = get_number(r); left && !r->damaged; left--) {
		struct field field = { get_code(r, TAG_ORDER) };

		if (field.tag % NR_MERGE_RULES == MERGE_HIST)
			get_hist(r, &field.hist, UINT_MAX);
		else
			field.value = get_number(r);
		if (field.tag % NR_MERGE_RULES == MERGE_MEAN)
			field.weight = get_number(r);
		r->damaged |= find_field(section, field.tag) != NULL;
		*APPEND(section->fields, section->nr_fields) = field;
	}
}

struct blob sections_encode(const struct sections *sections)
{
	struct bit_writer w = {};
	size_t length = 0;
	bool pooled;

	for_each_item(section, sections->list, sections->count)
		length += strlen(section->id.name ?: "");
	pooled = length >= MIN_POOL_SIZE;
	put_bits(&w, pooled ? TEXTS_POOLED : TEXTS_IN_PLACE, 8 * MARK_SIZE);
	put_bits(&w, 0, 8 * (HEADER_SIZE - MARK_SIZE));
	if (pooled)
		put_pool(&w, sections, length + sections->count);
	put_number(&w, sections->count);
	for (size_t i = 0; i < sections->count; i++)
		put_section(&w, &sections->list[i], pooled);
	return w.blob;
}

/* Returns the checksum in the byte order in which it is stored. */
static uint32_t checksum(const unsigned char *bytes, size_t size, uint64_t device, uint64_t span_ns)
{
	const uint64_t place[] = { htobe64(device), htobe64(span_ns) };
	/* Starting from the mark's second byte makes the checksum cover that too. */
	uLong sum = crc32_z(bytes[1], (const Bytef *)place, sizeof(place));

	return htobe32(crc32_z(sum, bytes + HEADER_SIZE, size - HEADER_SIZE));
}

void blob_seal(const struct blob *blob, uint64_t device, uint64_t span_ns)
{
	uint32_t sum = checksum(blob->bytes, blob->size, device, span_ns);

	memcpy(blob->bytes + MARK_SIZE, &sum, sizeof(sum));
}

bool blob_has_sections(const void *bytes, size_t size)
{
	const unsigned char *mark = bytes;

	return size > HEADER_SIZE && !mark[0] && mark[1] <= TEXTS_POOLED;
}

bool sections_decode(const void *bytes, size_t size, uint64_t device, uint64_t span_ns,
		     struct sections *sections)
{
	struct bit_reader r = { bytes, size, 8 * HEADER_SIZE };
	const char *text = NULL, *end = NULL;
	__autofree char *pool = NULL;
	uint32_t sum;

	if (!blob_has_sections(bytes, size))
		return false;
	sum = checksum(bytes, size, device, span_ns);
	r.damaged = memcmp(r.bytes + MARK_SIZE, &sum, sizeof(sum)) != 0;
	if (r.bytes[1] == TEXTS_POOLED)
		text = pool = get_pool(&r, &end);
	for (uint64_t left = get_number(&r); left && !r.damaged; left--) {
		if (pool && text >= end)
			return false;
		get_section(&r, text, sections);
		text = pool ? strchr(text, '\0') + 1 : NULL;
	}
	return read_whole(&r) && text == end;
}
