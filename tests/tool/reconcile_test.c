// SPDX-License-Identifier: GPL-2.0
/* Which findings are parts of one incident. */
#include "diagnosis/inquiry.h"
#include "fake.h"

static void add_holdup(struct findings *findings, struct share culprit, const char *victim,
		       int start, int end)
{
	struct finding *finding = APPEND(findings->list, findings->count);

	*finding = (struct finding){ .culprit = culprit,
				     .host = culprit.disk,
				     .disk = culprit.disk,
				     .start_ns = start * NSEC_PER_SEC,
				     .end_ns = end * NSEC_PER_SEC,
				     .harm = end - start,
				     .times = 1 };
	*APPEND(finding->victims, finding->nr_victims) = (struct victim){ victim };
	disk_list_add(&finding->touched, finding->disk);
}

TEST(a_slow_commit_amid_a_neighbours_dirty_pages_is_part_of_that_incident)
{
	const struct disk *disk = fake_disk("sda")->disk;
	const struct share writer = {
		.disk = disk, CAUSE_NEIGHBOUR, MECHANISM_DIRTY_THROTTLE, "/backup"
	};
	const struct share journal = { .disk = disk, CAUSE_FILESYSTEM, MECHANISM_JOURNAL, "/mnt" };
	const struct {
		const char *victim;
		int start;
		size_t incidents;
	} cases[] = { { "/shop", 49, 1 }, { "/shop", 40, 2 }, { "/mail", 49, 2 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct findings findings = {};

		add_holdup(&findings, writer, "/shop", 51, 75);
		add_holdup(&findings, journal, cases[i].victim, cases[i].start, 52);
		merge_all(&findings);
		assert_int_equal(findings.nr_incidents, cases[i].incidents);
		assert_string_equal(findings.list->culprit.subject, "/backup");
		findings_free(&findings);
	}
}
