// SPDX-License-Identifier: GPL-2.0
/* Running the cases, and holding the score against what the diagnosis promises. */
#include <malloc.h>
#include <unistd.h>

#include "simulator.h"

#define USAGE \
	"usage: [SEED=N] simulate [-v] [-n CASES] [-k KIND] | -c NUMBER [-a worse|minutes|long|hosts] [-o FILE]"
#define DEFAULT_CASES 2300

static const char *const outcome_names[] = { "right", "half", "unknown", "missed", "wrong" };

static const struct {
	const char *name;
	double share; /* of the right verdicts that are put to it; outages get twice that */
	const char *claim;
} variants[NR_VARIANTS] = {
	[PLAIN] = { "plain" },
	[WORSE] = { "worse", 0.12, "a worse incident is neither missed nor blamed on another" },
	[MINUTES] = { "minutes", 0.25, "minutes name no other culprit and hide no outage" },
	[LONG_RANGE] = { "long", 0.04,
			 "a longer range names no other culprit and hides no outage" },
	[HOSTS] = { "hosts", 0.02, "50 hosts name no other culprit and hide no outage" },
};

struct score {
	int cases, scored, outcomes[NR_OUTCOMES];
	int unfelt_wrong, mechanisms, right_mechanisms, broken;
};

/* Cases of other seeds that once had a wrong verdict. */
static const struct {
	uint64_t seed;
	unsigned int number;
	enum variant variant;
} hard_cases[] = {
	{ 4, 143, LONG_RANGE }, /* a severe incident, on a disk that always has a tail of 1% */
	{ 4, 1228, PLAIN }, /* a few discards make a tail */
	{ 6, 1229, MINUTES }, /* a minute with 6 s of overload must not blame the device */
	{ 5, 208, WORSE }, /* I/O slows far more than its larger size explains */
};

static struct score by_kind[NR_KINDS], by_variant[NR_VARIANTS];
static uint64_t seed = 1;
static bool verbose;

static void describe(unsigned int number, const struct scenario *scenario, enum variant variant,
		     struct judgement judgement)
{
	printf("%u %s %s: %s%s%s", number, kind_table[scenario->kind].name, variants[variant].name,
	       outcome_names[judgement.outcome], judgement.scored ? "" : ", not scored",
	       judgement.hides_outage ? ", hides an outage" : "");
	for_each(fault, scenario->faults, scenario->nr_faults)
		printf("; %s %s, size %.2f, from %.1f to %.1f, ramp %.0f, amount %.3g, share %.2g",
		       kind_table[fault->kind].name, fault->culprit, fault->size, fault->start,
		       fault->end, fault->ramp, fault->amount, fault->share);
	putchar('\n');
}

static void add(struct score *score, struct judgement judgement)
{
	score->cases++;
	score->unfelt_wrong += !judgement.scored && judgement.outcome == WRONG;
	if (!judgement.scored)
		return;
	score->scored++;
	score->outcomes[judgement.outcome]++;
	score->mechanisms += judgement.expects_mechanism;
	score->right_mechanisms += judgement.has_mechanism;
}

static struct judgement run_alone(unsigned int number, enum variant variant, bool show,
				  const char *path)
{
	struct judgement judgement;
	struct scenario scenario;
	struct record record;

	scenario_draw(&scenario, seed, number, variant == WORSE);
	record = simulate(&scenario);
	if (path)
		record_write(&record, path);
	if (show)
		scenario_print(&scenario);
	judgement = replay(&record, variant, show);
	if (show)
		describe(number, &scenario, variant, judgement);
	record_free(&record);
	return judgement;
}

static void run_case(unsigned int number)
{
	struct judgement plain, other;
	struct scenario scenario;
	struct record record;
	uint64_t random;

	scenario_draw(&scenario, seed, number, false);
	random = ~scenario.random;
	record = simulate(&scenario);
	plain = replay(&record, PLAIN, false);
	add(&by_kind[scenario.kind], plain);
	if (scenario.kind != HEALTHY)
		add(&by_variant[PLAIN], plain);
	if (verbose && (plain.scored ? plain.outcome != RIGHT : plain.outcome == WRONG))
		describe(number, &scenario, PLAIN, plain);
	for (enum variant variant = WORSE; variant < NR_VARIANTS; variant++) {
		bool broken;

		if (uniform(&random) >= variants[variant].share * (1 + (scenario.kind == OUTAGE)) ||
		    scenario.kind == HEALTHY || !plain.scored || plain.outcome != RIGHT)
			continue;
		other = variant == WORSE ? run_alone(number, WORSE, false, NULL) :
					   replay(&record, variant, false);
		broken = other.outcome == WRONG || other.hides_outage ||
			 (variant == WORSE && other.scored && other.outcome == MISSED);
		add(&by_variant[variant], other);
		by_variant[variant].broken += broken;
		if (verbose && broken)
			describe(number, &scenario, variant, other);
	}
	record_free(&record);
}

static void print_row(const char *name, const struct score *score)
{
	printf("%-13s %6d %6d", name, score->cases, score->scored);
	for_each(outcome, score->outcomes, NR_OUTCOMES)
		printf(" %7d", *outcome);
	printf(" %12d %5d/%d\n", score->unfelt_wrong, score->right_mechanisms, score->mechanisms);
}

/* Print a claim about the percentage of some cases. With no cases it fails. */
static bool claim(const char *text, int count, int cases, int least, int most)
{
	bool ok = cases && 100 * count >= least * cases && 100 * count <= most * cases;

	printf("%-4s %s: %d of %d (%.1f%%)\n", ok ? "ok" : "FAIL", text, count, cases,
	       100.0 * count / MAX(cases, 1));
	return ok;
}

static int report(void)
{
	const struct score *all = &by_variant[PLAIN], *hours = &by_kind[HEALTHY];
	int passed, claims = 4, right = 0;

	printf("%-13s %6s %6s", "kind", "cases", "scored");
	for_each(name, outcome_names, NR_OUTCOMES)
		printf(" %7s", *name);
	printf(" %12s %s\n", "unfelt-wrong", "mechanism");
	for (int kind = 0; kind < NR_KINDS; kind++)
		print_row(kind_table[kind].name, &by_kind[kind]);
	putchar('\n');
	for (int variant = 0; variant < NR_VARIANTS; variant++)
		print_row(variants[variant].name, &by_variant[variant]);
	putchar('\n');
	passed = claim("95% of felt incidents are right", all->outcomes[RIGHT], all->scored, 95,
		       100);
	passed += claim("at most 1% name a wrong culprit", all->outcomes[WRONG], all->scored, 0, 1);
	passed += claim("at most 1% of healthy hours have an incident", hours->outcomes[WRONG],
			hours->scored, 0, 1);
	for (int variant = WORSE; variant < NR_VARIANTS; variant++, claims++)
		passed += claim(variants[variant].claim, by_variant[variant].broken,
				by_variant[variant].cases, 0, 0);
	for_each(hard, hard_cases, ARRAY_SIZE(hard_cases)) {
		seed = hard->seed;
		right += run_alone(hard->number, hard->variant, false, NULL).outcome ==
			 (hard->variant == MINUTES ? UNKNOWN : RIGHT);
	}
	passed += claim("the hard cases are right", right, ARRAY_SIZE(hard_cases), 100, 100);
	printf("simulator: %d passed, %d failed\n", passed, claims - passed);
	return passed < claims;
}

static unsigned int number_of(const char *text)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (!*text || *end || number > INT_MAX)
		fail("'%s' is no number; " USAGE, text);
	return number;
}

int main(int argc, char **argv)
{
	const char *one = NULL, *kind = NULL, *path = NULL;
	unsigned int cases = DEFAULT_CASES;
	enum variant variant = PLAIN;

	for (int letter; (letter = getopt(argc, argv, "vn:k:c:a:o:")) != -1;) {
		if (letter == 'v')
			verbose = true;
		else if (letter == 'n')
			cases = number_of(optarg);
		else if (letter == 'k')
			kind = optarg;
		else if (letter == 'c')
			one = optarg;
		else if (letter == 'o')
			path = optarg;
		else if (letter != 'a')
			fail(USAGE);
		while (letter == 'a' && strcmp(optarg, variants[variant].name))
			if (++variant == NR_VARIANTS)
				fail(USAGE);
	}
	if (optind < argc || (!one && (path || variant)))
		fail(USAGE);
	if (getenv("SEED"))
		seed = number_of(getenv("SEED"));
	/* Each case would otherwise fault its memory in anew. */
	mallopt(M_TRIM_THRESHOLD, 1 << 30);
	mallopt(M_MMAP_THRESHOLD, 1 << 25);
	if (one)
		return run_alone(number_of(one), variant, true, path).outcome != RIGHT;
	for (unsigned int number = 0; number < cases; number++)
		if (!kind || !strcmp(kind, kind_table[kind_of(number)].name))
			run_case(number);
	return report();
}
