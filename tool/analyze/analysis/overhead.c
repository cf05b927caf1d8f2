// SPDX-License-Identifier: GPL-2.0
#include "analysis/overhead.h"

/* A bucket of fio's latency histogram is up to this part of its value wide. */
#define FIO_BUCKET_WIDTH (1.0 / 64)

bool round_is_on(size_t index)
{
	return index % ROUNDS_PER_BLOCK == 1 || index % ROUNDS_PER_BLOCK == 2;
}

struct effect effect_on(const struct experiment *experiment, enum round_figure figure)
{
	double off[MAX_ROUNDS / 2], on[MAX_ROUNDS / 2], change;
	struct effect effect;
	struct paired paired;

	for (size_t i = 0; i < experiment->nr_rounds; i++)
		(round_is_on(i) ? on : off)[i / 2] = experiment->rounds[i].figure[figure];
	paired = paired_compare(off, on, experiment->nr_rounds / 2);
	change = paired.after - paired.before;
	effect = (struct effect){ paired.before, paired.after, change, paired.margin };
	if (isnan(change))
		return effect;

	/* Rounds whose p99 falls into the same bucket agree exactly, which is not certainty. */
	if (figure == ROUND_P99_NS)
		effect.margin = fmax(effect.margin, fmax(effect.off, effect.on) * FIO_BUCKET_WIDTH);
	if (fabs(change) <= effect.margin)
		effect.verdict = EFFECT_NOISE;
	else
		effect.verdict = change < 0 ? EFFECT_LOWER : EFFECT_HIGHER;
	return effect;
}
