/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing the cgroups and processes that keep an entry of their own. */
#ifndef IOLAT_TOOL_MODEL_BUSIEST_H
#define IOLAT_TOOL_MODEL_BUSIEST_H

#include "model/who.h"

/*
 * Returns a new set with the busiest of each kind, and the others added to the remainders. It has
 * up to @processes entries of processes, and of each other kind a number in proportion.
 */
struct who_set busiest_of(const struct who_set *set, size_t processes);

#endif
