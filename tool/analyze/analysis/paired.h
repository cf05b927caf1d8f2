/* SPDX-License-Identifier: GPL-2.0 */
/* The mean difference of paired measurements, with its 95% confidence interval. */
#ifndef IOLAT_TOOL_ANALYSIS_PAIRED_H
#define IOLAT_TOOL_ANALYSIS_PAIRED_H

#include <stddef.h>

struct paired {
	double before; /* the mean of the first side */
	double after; /* the mean of the second side */
	double margin; /* the interval is after - before, plus or minus this */
};

/* The bound that Student's t stays within 95% of the time, for 1 or more degrees of freedom. */
double student_t95(size_t degrees);
/* This needs two pairs or more. A NAN on one side makes that side's mean and the margin NAN. */
struct paired paired_compare(const double *before, const double *after, size_t count);

#endif
