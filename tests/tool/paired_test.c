// SPDX-License-Identifier: GPL-2.0
/* The expected values are from mpmath's incomplete beta function and Python's statistics. */
#include <math.h>

#include "analysis/overhead.h"
#include "test.h"

static void assert_close(double actual, double expected)
{
	assert_true(fabs(actual - expected) < 1e-9);
}

TEST(students_t_has_its_known_values)
{
	assert_close(student_t95(1), 12.706204736175);
	assert_close(student_t95(2), 4.302652729749);
	assert_close(student_t95(3), 3.182446305284);
	assert_close(student_t95(4), 2.776445105198);
	assert_close(student_t95(9), 2.262157162798);
	assert_close(student_t95(30), 2.042272456301);
	assert_close(student_t95(199), 1.971956544252);
}

static struct effect compare(const double *off, const double *on, size_t pairs)
{
	struct experiment experiment = { .nr_rounds = 2 * pairs };

	for (size_t i = 0; i < experiment.nr_rounds; i++)
		experiment.rounds[i].figure[ROUND_IOPS] = (round_is_on(i) ? on : off)[i / 2];
	return effect_on(&experiment, ROUND_IOPS);
}

TEST(the_margin_is_that_of_the_paired_differences)
{
	static const double before[] = { 100, 104, 98, 101, 97, 103 };
	static const double after[] = { 103, 105, 102, 102, 101, 104 };
	struct effect effect = compare(before, after, ARRAY_SIZE(before));

	assert_close(effect.off, 100.5);
	assert_close(effect.on, 102.833333333333);
	assert_close(effect.margin, 1.579972900984);
}

TEST(an_unknown_value_leaves_the_margin_unknown)
{
	struct effect effect = compare((double[]){ 1, 3 }, (double[]){ 2, NAN }, 2);

	assert_close(effect.off, 2);
	assert_true(isnan(effect.on) && isnan(effect.margin));
}
