// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "analysis/layers.h"
#include "analysis/topology.h"
#include "fake.h"

#define US NSEC_PER_USEC
#define MS NSEC_PER_MSEC

static struct identity *identity_of(const char *name)
{
	return &fake.catalog.disks[fake_sample(name)->disk->index]->identity;
}

static void add_sized_io(struct sample *sample, enum iolat_op op, uint64_t ns, uint64_t count,
			 uint64_t size)
{
	add_io(sample, op, ns, count);
	sample->op[op].bytes = count * size;
}

/* Add a disk as peers.txt describes it, to the group that the line begins with. */
static void add_case_disk(const char *group, char *text)
{
	__autofree char *name = xformat("sd%zu", fake.catalog.count);
	uint64_t writes, us, size, reads, discards;
	struct sample *sample = fake_disk(name);

	writes = strtoull(text + (*text == '*'), &text, 10);
	us = strtoull(text + 1, &text, 10);
	size = strtoull(text + 1, &text, 10);
	reads = *text ? strtoull(text + 1, &text, 10) : 0;
	discards = *text ? strtoull(text + 1, NULL, 10) : 0;
	sample->span_ns = 300 * NSEC_PER_SEC;
	add_sized_io(sample, IOLAT_OP_WRITE, us * US, writes, size);
	if (reads)
		add_sized_io(sample, IOLAT_OP_READ, us * US, reads, size);
	if (discards)
		add_sized_io(sample, IOLAT_OP_DISCARD, us * US, discards, 1 << 30);
	if (!strcmp(group, "twins")) {
		identity_of(name)->model = xstrdup("A");
	} else if (strcmp(group, "nameless")) {
		identity_of(name)->model = xstrdup(name);
		fake_stack("top", name);
	}
}

static void check_case(char *line, size_t number)
{
	const char *group = strsep(&line, " ");
	__autofree struct peer_verdict *all = NULL;
	struct topology topology;
	unsigned int slower = 0;

	fake_reset();
	fake_disk("top");
	identity_of("top")->type = xstrdup(strcmp(group, "cache") ? "raid1" : "bcache");
	for (char *disk; (disk = strsep(&line, " "));) {
		slower |= *disk == '*' ? BIT(fake.catalog.count) : 0;
		add_case_disk(group, disk);
	}
	topology = topology_of(&fake.catalog);
	all = compare_with_peers(&topology, &fake.counts, NULL, IOLAT_OP_WRITE);
	for_each_disk(disk, &topology.all) {
		__autofree struct peer_verdict *alone =
			compare_with_peers(&topology, &fake.counts, disk, IOLAT_OP_WRITE);
		struct peer_verdict one = alone[disk->index];

		/* A failure shows the number of the line. */
		assert_int_equal(one.slower ? number : 0, slower & BIT(disk->index) ? number : 0);
		assert_int_equal(all[disk->index].slower, one.slower);
		assert_int_equal(all[disk->index].peers_ns, one.peers_ns);
	}
	topology_free(&topology);
}

TEST(the_rule_for_peers_gives_the_verdicts_of_the_alert)
{
	FILE *cases = must(fopen("tests/monitoring/peers.txt", "re"));
	size_t checked = 0;
	char line[256];

	for (size_t number = 1; fgets(line, sizeof(line), cases); number++) {
		line[strcspn(line, "#\n")] = '\0';
		checked += !!*line;
		if (*line)
			check_case(line, number);
	}
	fclose(cases);
	assert_true(checked > 20);
}

static void add_member(const char *name, uint64_t ns, uint64_t ios)
{
	add_io(fake_disk(name), IOLAT_OP_WRITE, ns, ios);
	fake_stack("dm-0", name);
}

TEST(one_slow_io_does_not_make_a_slow_member)
{
	fake_disk("dm-0");
	add_member("sda", 60 * US, 100);
	add_member("sdb", 60 * US, 100);
	add_member("sdc", 180 * US, 100);
	add_io(fake_sample("sdb"), IOLAT_OP_WRITE, 100 * MS, 1);
	assert_null(strstr(run_iolat("-v").out, "sdb: a write takes"));
	fake_reset();
	fake_disk("dm-0");
	add_member("sda", 60 * US, 100);
	add_member("sdb", 180 * US, 100);
	assert_contains(run_iolat("-v").out,
			"sdb: a write takes 3 times as long as on the members beside it");
	assert_contains(run_iolat("export prometheus").out,
			"iolat_member_info{device=\"sdb\",parent=\"dm-0\"} 1\n");
}

TEST(members_with_different_jobs_are_not_peers)
{
	fake_disk("dm-0");
	add_member("cache", 60 * US, 1000);
	add_member("origin", 8 * MS, 100);
	assert_null(strstr(run_iolat("-v").out, "a write takes"));
	add_member("lv_rimage_0", MS, 100);
	add_member("lv_rimage_1", 4 * MS, 100);
	assert_contains(run_iolat("-v").out, "lv_rimage_1: a write takes 4 times");
}

TEST(the_tree_names_a_slow_twin)
{
	for (char name[] = "sda"; name[2] <= 'd'; name[2]++)
		add_io(fake_disk(name), IOLAT_OP_READ, name[2] == 'd' ? 5 * MS : MS, 100);
	assert_contains(run_iolat("-v").out,
			"sdd: a read takes 5 times as long as on other disks of its kind");
}
