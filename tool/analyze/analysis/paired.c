// SPDX-License-Identifier: GPL-2.0
#include "analysis/overhead.h"

#define CONFIDENCE 0.95
#define BISECTIONS 50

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

static double mean_of(const double *values, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return sum / (double)count;
}

struct paired paired_compare(const double *before, const double *after, size_t count)
{
	struct paired result = { mean_of(before, count), mean_of(after, count) };
	double squares = 0, n = (double)count;

	for (size_t i = 0; i < count; i++)
		squares += pow(after[i] - before[i] - (result.after - result.before), 2);
	result.margin = student_t95(count - 1) * sqrt(squares / (n - 1) / n);
	return result;
}
