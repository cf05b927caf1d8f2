// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "data/identity.h"

void identity_free(struct identity *identity)
{
	free(identity->type);
	free(identity->model);
	free(identity->serial);
	free(identity->firmware);
	free(identity->enclosure);
	free(identity->slot);
}

void identities_free(struct identity *identities, size_t count)
{
	for (size_t i = 0; i < count; i++)
		identity_free(&identities[i]);
	free(identities);
}
