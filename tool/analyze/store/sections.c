// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <limits.h>
#include <zlib.h>

#include "base/extras.h"
#include "store/pool.h"
#include "store/sections.h"

/* A blob begins with a zero byte, a byte that says where its texts are, and the checksum. */
enum { TEXTS_IN_PLACE, TEXTS_POOLED };
#define MARK_SIZE 2
#define HEADER_SIZE (MARK_SIZE + sizeof(uint32_t))
#define TAG_ORDER 4
/* Texts of fewer bytes than this are not worth compressing. */
#define MIN_POOL_SIZE 128

static int compare_ids(const struct section_id *a, const struct section_id *b)
{
	int order = COMPARE(a->type, b->type);

	for (size_t i = 0; !order && i < ARRAY_SIZE(a->numbers); i++)
		order = COMPARE(a->numbers[i], b->numbers[i]);
	return order ?: strcmp(a->name ?: "", b->name ?: "");
}

struct section *sections_get(struct sections *sections, const struct section_id *id)
{
	size_t low = 0, high = sections->count;
	struct section *section;

	while (low < high) {
		size_t middle = (low + high) / 2;
		int order = compare_ids(&sections->list[middle].id, id);

		if (!order)
			return &sections->list[middle];
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (section = APPEND(sections->list, sections->count); section > sections->list + low;
	     section--)
		*section = section[-1];
	*section = (struct section){ *id };
	section->id.name = xstrdup(id->name);
	return section;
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
	for (size_t i = 0; i < sections->count; i++) {
		struct section *section = sections_get(sum, &sections->list[i].id);

		for (size_t n = 0; n < sections->list[i].nr_fields; n++)
			section_add(section, &sections->list[i].fields[n]);
	}
}

void sections_free(struct sections *sections)
{
	for (size_t i = 0; i < sections->count; i++) {
		struct section *section = &sections->list[i];

		for (size_t n = 0; n < section->nr_fields; n++)
			hist_free(&section->fields[n].hist);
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
	for (size_t i = 0; i < section->nr_fields; i++) {
		const struct field *field = &section->fields[i];

		put_code(w, field->tag, TAG_ORDER);
		if (field->tag % NR_MERGE_RULES == MERGE_HIST)
			put_hist(w, &field->hist);
		else
			put_number(w, field->value);
		if (field->tag % NR_MERGE_RULES == MERGE_MEAN)
			put_number(w, field->weight);
	}
}

/* @pool is NULL if the texts are in place. */
static void get_section(struct bit_reader *r, struct pool *pool, struct sections *sections)
{
	struct section_id id = { get_number(r) };
	struct section *section;

	for (size_t i = 0; i < ARRAY_SIZE(id.numbers); i++)
		id.numbers[i] = get_number(r);
	id.name = pool ? pool_take(pool, r) : get_text(r);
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
	struct pool pool = {};
	bool pooled;

	for (size_t i = 0; i < sections->count; i++)
		pool_add(&pool, sections->list[i].id.name);
	pooled = pool.size - sections->count >= MIN_POOL_SIZE;
	put_bits(&w, pooled ? TEXTS_POOLED : TEXTS_IN_PLACE, 8 * MARK_SIZE);
	put_bits(&w, 0, 8 * (HEADER_SIZE - MARK_SIZE));
	if (pooled)
		put_pool(&w, &pool);
	free(pool.bytes);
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
	struct pool pool = {};
	uint32_t sum;
	bool pooled;

	if (!blob_has_sections(bytes, size))
		return false;
	sum = checksum(bytes, size, device, span_ns);
	r.damaged = memcmp(r.bytes + MARK_SIZE, &sum, sizeof(sum)) != 0;
	pooled = r.bytes[1] == TEXTS_POOLED;
	if (pooled)
		pool = get_pool(&r);
	for (uint64_t left = get_number(&r); left && !r.damaged; left--)
		get_section(&r, pooled ? &pool : NULL, sections);
	free(pool.bytes);
	return read_whole(&r) && pool.taken == pool.size;
}
