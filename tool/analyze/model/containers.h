/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The names of pods and containers. Their ids are unique among all hosts and times, so one
 * dictionary serves the whole program, whichever source has filled it. Any thread may use it.
 */
#ifndef IOLAT_TOOL_MODEL_CONTAINERS_H
#define IOLAT_TOOL_MODEL_CONTAINERS_H

#include "model/interval.h"

/* A live source learns all names anew this often, and forgets those that were gone the last time. */
#define CONTAINERS_RENEWED_NS (6 * NSEC_PER_HOUR)

/*
 * An entry is an id, a space and a name. The first name of an id stays. There are three kinds:
 *
 *	POD-UID NAMESPACE/POD
 *	pod/CONTAINER-ID NAMESPACE/POD/CONTAINER
 *	CONTAINER-ID RUNTIME NAME
 */
PRINTF(1, 2) void containers_learn(const char *format, ...);
bool containers_know(const char *id);
/* Begin a new period. A name is forgotten unless it is learnt again before the one after that. */
void containers_renew(void);
/* The entries that have been learnt since @cursor, which starts as 0. They have only texts. */
struct facts containers_since(size_t *cursor);

/* Count the I/O of each named pod's containers as the pod's own. */
void add_up_pods(struct interval *interval);

#endif
