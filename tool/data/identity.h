/* SPDX-License-Identifier: GPL-2.0 */
/* Which piece of hardware a disk is. A field that is unknown is NULL. */
#ifndef IOLAT_TOOL_DATA_IDENTITY_H
#define IOLAT_TOOL_DATA_IDENTITY_H

#include <stddef.h>

struct identity {
	char *type; /* such as nvme, scsi, lvm or raid1 */
	char *model;
	char *serial;
	char *firmware;
	char *enclosure;
	char *slot;
};

void identity_free(struct identity *identity);
void identities_free(struct identity *identities, size_t count);

#endif
