// SPDX-License-Identifier: GPL-2.0
/* The suite of iolat-analyze. It has the tests in core/ too, as that program has all of core. */
#include "cmd/analyzer.h"
#include "fake.h"
#include "files.h"
#include "model/merge.h"
#include "model/who.h"
#include "source/installation.h"

static void add_cpus_and_who(const struct query *query, struct interval *interval)
{
	for (size_t i = 0; i < fake.counts.cpus.count; i++)
		cpu_set_add(&interval->cpus, &fake.counts.cpus.hosts[i]);
	if (query->who || query->archival)
		who_set_add(&interval->who, &fake.counts.who);
}

const char *start_suite(void)
{
	analyzer_init();
	fake_extension = add_cpus_and_who;
	system_root = NO_SYSTEM;
	return "unit";
}
