/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stored sample is a set of sections, and a section is a set of tagged fields. A tag says how its
 * field is coded and merged, so this code can read, merge and write what a later release has added
 * without knowing what it means. codec.c gives the sections their meaning.
 */
#ifndef IOLAT_TOOL_STORE_SECTIONS_H
#define IOLAT_TOOL_STORE_SECTIONS_H

#include "model/counters.h"

/* Numbers, text and histograms as strings of bits. docs/recording-format.md has the codes. */

struct blob {
	unsigned char *bytes;
	size_t size;
};

struct bit_writer {
	struct blob blob;
	unsigned int free_bits; /* in the last byte */
};

void put_bits(struct bit_writer *w, uint64_t value, unsigned int count);
/* An Exp-Golomb code, which is short for values below 2^@order. */
void put_code(struct bit_writer *w, uint64_t value, unsigned int order);
/* An Elias delta code, which is short for 0 and not much longer than any other value. */
void put_number(struct bit_writer *w, uint64_t value);
void put_text(struct bit_writer *w, const char *text);
void put_hist(struct bit_writer *w, const struct hist *hist);

/* Reading past the end yields zeros. No code is all zeros, so that sets @damaged. */
struct bit_reader {
	const unsigned char *bytes;
	size_t size;
	size_t position; /* in bits */
	uint64_t counted; /* by all histograms so far, which can be added up as long as this fits */
	bool damaged;
};

uint64_t get_bits(struct bit_reader *r, unsigned int count);
uint64_t get_code(struct bit_reader *r, unsigned int order);
uint64_t get_number(struct bit_reader *r);
/* A number that is @limit or more counts as damage. */
uint64_t get_below(struct bit_reader *r, uint64_t limit);
/* Returns an allocated string, or NULL in place of an empty one. */
char *get_text(struct bit_reader *r);
void get_hist(struct bit_reader *r, struct hist *hist, unsigned int nr_buckets);

/* Did the reader end in the last byte, without meeting damage? */
static inline bool read_whole(const struct bit_reader *r)
{
	return !r->damaged && (r->position + 7) / 8 == r->size;
}

/* Each rule numbers its fields from 0. */
#define TAG(rule, number) (NR_MERGE_RULES * (number) + (rule))

/* A field that is absent equals a zeroed one. */
struct field {
	uint64_t tag;
	uint64_t value;
	uint64_t weight; /* only of a mean */
	struct hist hist; /* in place of the value */
	uint64_t rest; /* of a mean, but not stored; see mean_add() */
};

/* Sections with the same id are merged. What a type of section has no use for is 0 or NULL. */
struct section_id {
	uint64_t type;
	uint64_t numbers[3];
	char *name;
};

struct section {
	struct section_id id;
	struct field *fields;
	size_t nr_fields;
	size_t nr_taken; /* by section_take(); the reader does not know the other fields */
};

struct sections {
	struct section *list; /* sorted by id */
	size_t count;
};

/* Returns the section of that id, after adding it if there was none. This moves the others. */
struct section *sections_get(struct sections *sections, const struct section_id *id);
/* Merge a copy of @field into the section's field of the same tag. */
void section_add(struct section *section, const struct field *field);
/* Returns a field, whose histogram the caller now owns. */
struct field section_take(struct section *section, uint64_t tag);
void sections_add(struct sections *sum, const struct sections *sections);
void sections_free(struct sections *sections);

/* Adds members of the model to sections, or takes them out, so that one function describes both. */
struct coder {
	struct sections *sections;
	bool taking;
	bool damaged; /* a value that was taken is out of range */
	struct section *section; /* the current one */
};

/* Make a section the current one. Returns false if there is none of that id to take from. */
bool coder_enter(struct coder *coder, struct section_id id);
#define CODE(coder, tag, member)                                                          \
	((coder)->taking ? (void)((member) = section_take((coder)->section, tag).value) : \
			   section_add((coder)->section, &(struct field){ tag, member }))

/* The blob has room for a checksum, which blob_seal() fills in. */
struct blob sections_encode(const struct sections *sections);
/* The checksum also covers the device and the span, so that no sample can pass for another. */
void blob_seal(const struct blob *blob, uint64_t device, uint64_t span_ns);
/* Does the blob begin with the mark of format 2, as no sample of format 1 does? */
bool blob_has_sections(const void *bytes, size_t size);
/* Returns false if the blob is damaged. The caller frees @sections in either case. */
bool sections_decode(const void *bytes, size_t size, uint64_t device, uint64_t span_ns,
		     struct sections *sections);

#endif
