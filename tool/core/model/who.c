// SPDX-License-Identifier: GPL-2.0
#include "model/who.h"

void who_free(struct who *who)
{
	free(who->cgroup);
	free(who->comm);
	free(who->role);
	free(who->parent);
	free(who->call);
	free(who->function);
	free(who->mount);
	free(who->file);
}

void who_set_free(struct who_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		who_free(&set->list[i]);
	free(set->list);
	free(set->covers);
	*set = (struct who_set){};
}
