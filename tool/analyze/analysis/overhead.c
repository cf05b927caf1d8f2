// SPDX-License-Identifier: GPL-2.0
#include "analysis/overhead.h"

/* A bucket of fio's latency histogram is up to this part of its value wide. */
#define FIO_BUCKET_WIDTH (1.0 / 64)
#define CONFIDENCE 0.95
#define BISECTIONS 50

bool round_is_on(size_t index)
{
	return index % ROUNDS_PER_BLOCK == 1 || index % ROUNDS_PER_BLOCK == 2;
}

/* The integral of cos(x)^@power from 0 to @angle, by the reduction formula. */
static double cosine_integral(size_t power, double angle)
{
	double sum = power % 2 ? sin(angle) : angle;

	for (size_t i = 2 + power % 2; i <= power; i += 2) {
		double n = (double)i;

		sum = (pow(cos(angle), n - 1) * sin(angle) + (n - 1) * sum) / n;
	}
	return sum;
}

/* With t = sqrt(degrees) * tan(x), the density of x is proportional to cos(x)^(degrees - 1). */
double student_t95(size_t degrees)
{
	double wanted = CONFIDENCE * cosine_integral(degrees - 1, M_PI_2), low = 0, high = M_PI_2;

	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		if (cosine_integral(degrees - 1, middle) < wanted)
			low = middle;
		else
			high = middle;
	}
	return sqrt((double)degrees) * tan(low);
}

struct effect effect_on(const struct experiment *experiment, enum round_figure figure)
{
	size_t pairs = experiment->nr_rounds / 2;
	double differences[MAX_ROUNDS / 2] = {}, squares = 0, n = (double)pairs;
	struct effect effect = {};

	for (size_t i = 0; i < experiment->nr_rounds; i++) {
		double value = experiment->rounds[i].figure[figure];

		*(round_is_on(i) ? &effect.on : &effect.off) += value;
		differences[i / 2] += round_is_on(i) ? value : -value;
	}
	effect.off /= n;
	effect.on /= n;
	effect.change = effect.on - effect.off;
	for_each_item(difference, differences, pairs)
		squares += pow(*difference - effect.change, 2);
	effect.margin = student_t95(pairs - 1) * sqrt(squares / (n - 1) / n);
	if (isnan(effect.change))
		return effect;

	/* Rounds whose p99 falls into the same bucket agree exactly, which is not certainty. */
	if (figure == ROUND_P99_NS)
		effect.margin = fmax(effect.margin, fmax(effect.off, effect.on) * FIO_BUCKET_WIDTH);
	if (fabs(effect.change) <= effect.margin)
		effect.verdict = EFFECT_NOISE;
	else
		effect.verdict = effect.change < 0 ? EFFECT_LOWER : EFFECT_HIGHER;
	return effect;
}
