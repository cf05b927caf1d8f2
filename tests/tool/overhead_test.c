// SPDX-License-Identifier: GPL-2.0
/* The parts of 'iolat overhead' that need neither the module nor fio. */
#include <math.h>

#include "cmd/overhead.h"
#include "fake.h"
#include "view/results.h"

#define NR_ROUNDS 8

/* In the order off, on, on, off. IOPS only wavers, CPU time rises, and p99 falls. */
static struct experiment example(void)
{
	static const double values[NR_ROUND_FIGURES][NR_ROUNDS] = {
		{ 100000, 99000, 101500, 100500, 99500, 100000, 98500, 100000 },
		{ 5000, 5110, 5100, 5010, 4990, 5090, 5100, 5000 },
		{ 400000, 360000, 362000, 400000, 400000, 358000, 360000, 400000 },
	};
	struct experiment experiment = {
		"vg-lv", "dm-0", { 4096, 32, 1 }, 4 * NSEC_PER_SEC, NSEC_PER_SEC, NR_ROUNDS,
	};

	for (size_t i = 0; i < NR_ROUNDS; i++)
		for (int figure = 0; figure < NR_ROUND_FIGURES; figure++)
			experiment.rounds[i].figure[figure] = values[figure][i];
	return experiment;
}

static char *shown(const struct experiment *experiment, bool json)
{
	char *text;
	size_t size;
	struct view view = { { .json = json }, open_memstream(&text, &size) };

	for (size_t i = 0; i < experiment->nr_rounds; i++)
		view_round(&view, experiment, i);
	view_overhead(&view, experiment);
	fclose(view.out);
	return text;
}

TEST(overhead_tells_noise_from_a_real_difference)
{
	__autofree char *text = NULL, *json = NULL;
	struct experiment experiment = example();

	text = shown(&experiment, false);
	assert_contains(text, "-2.14% to +1.64%\n");
	assert_contains(text, "IOPS: the difference is within the noise, which is 1.89% either");
	assert_contains(text, "+100ns   +2.00%   +1.74% to +2.26%\n");
	assert_contains(text, "CPU per I/O: 2.00% higher with iolat on, which is more than");
	assert_contains(text, "p99: 10.00% lower with iolat on, which is more than the noise");

	json = shown(&experiment, true);
	assert_true(starts_with(json, "{\"name\":\"vg-lv\",\"device\":\"dm-0\""));
	assert_contains(json, "\"margin_percent\":1.894,\"verdict\":\"within_noise\"");
	assert_contains(json, "\"change\":100.000,\"margin\":12.992,");
}

TEST(overhead_shows_no_unknown_as_zero)
{
	__autofree char *text = NULL, *json = NULL;
	struct experiment experiment = example();

	experiment.rounds[1].figure[ROUND_P99_NS] = NAN;
	text = shown(&experiment, false);
	assert_contains(text, "5.11us         -\n");
	assert_contains(text, "p99: unknown, as");
	assert_null(strstr(text, "nan"));

	json = shown(&experiment, true);
	assert_contains(json,
			"\"on\":null,\"change\":null,\"margin\":null,\"change_percent\":null,");
	assert_contains(json, "\"margin_percent\":null,\"verdict\":\"unknown\"");
}

TEST(a_steady_drift_is_no_overhead)
{
	struct experiment experiment = example();

	for (size_t i = 0; i < NR_ROUNDS; i++)
		experiment.rounds[i].figure[ROUND_IOPS] = 100000 - 1000 * (double)i;
	assert_true(effect_on(&experiment, ROUND_IOPS).change == 0);
	assert_int_equal(effect_on(&experiment, ROUND_IOPS).verdict, EFFECT_NOISE);
}

TEST(one_bucket_of_fio_is_no_difference_in_p99)
{
	struct experiment experiment = example();

	/* These are the values of two neighbouring buckets, where those are at their widest. */
	for (size_t i = 0; i < NR_ROUNDS; i++)
		experiment.rounds[i].figure[ROUND_P99_NS] = round_is_on(i) ? 134144 : 132096;
	assert_int_equal(effect_on(&experiment, ROUND_P99_NS).verdict, EFFECT_NOISE);
}

static const char *parse_job(int error, int reads, struct round *round)
{
	__autofree char *text = xformat(
		"note: a note\n{\"jobs\":[{\"error\":%d,\"read\":{\"total_ios\":%d,\"iops\":25.5,%s}}]}",
		error, reads, "\"lat_ns\":{\"percentile\":{\"99.000000\":7000}}");

	return fio_report_parse(text, round);
}

TEST(fio_reports_are_read_or_refused)
{
	struct round round;

	assert_null(parse_job(0, 100, &round));
	assert_int_equal(round.reads, 100);
	assert_true(round.figure[ROUND_IOPS] == 25.5 && round.figure[ROUND_P99_NS] == 7000);
	assert_null(parse_job(0, 99, &round));
	assert_true(isnan(round.figure[ROUND_P99_NS]));

	assert_contains(parse_job(5, 100, &round), "an error");
	assert_contains(parse_job(0, 0, &round), "no reads");
	assert_contains(fio_report_parse("{\"jobs\":7}", &round), "no reads");
	assert_contains(fio_report_parse("{\"jobs\":", &round), "not JSON");
	assert_contains(fio_report_parse("", &round), "not JSON");
}

static double busy_in_a_second(const char *stat)
{
	return busy_ns_between(busy_mark_of("cpu  1 2 3 400 50 6 7\ncpu0 1\ncpu1 1\nintr 9\n", 0),
			       busy_mark_of(stat, NSEC_PER_SEC));
}

TEST(busy_time_is_what_was_not_idle)
{
	/* The timer tick has seen none of this half second. */
	assert_true(busy_in_a_second("cpu  1 2 3 500 100 6 7\ncpu0 1\ncpu1 1\n") == 5e8);
	assert_true(isnan(busy_in_a_second("cpu  1 2 3 599 50 6 7\ncpu0 1\ncpu1 1\n")));
	assert_true(isnan(busy_in_a_second("cpu  1 2 3 410 50 6 7\ncpu0 1\n")));
	assert_true(isnan(busy_in_a_second(NULL)));
}
