/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroups and processes of an interval as sections of the host's sample, and back. */
#ifndef IOLAT_TOOL_STORE_WHO_CODEC_H
#define IOLAT_TOOL_STORE_WHO_CODEC_H

#include "model/who.h"
#include "store/sections.h"

/* How many processes an interval names at most. See busiest_of() for the cgroups. */
#define RECORDED_PROCESSES 16
/* The same for a minute, an hour and a day. */
#define MERGED_PROCESSES 64

/* @device is the row of the entry's disk in the table of devices, or 0. */
void who_to_section(struct sections *sections, const struct who *who, uint64_t device);
void cover_to_section(struct sections *sections, const struct who_cover *cover);

/* These return false if the section is of another type. The caller frees the entry's names. */
bool who_from_section(struct section *section, struct who *who, uint64_t *device);
bool cover_from_section(struct section *section, struct who_cover *cover);

/* Merge all but the busiest entries into the remainders, with the fields of later releases. */
void sections_keep_busiest(struct sections *sections, size_t processes);

#endif
