/* SPDX-License-Identifier: GPL-2.0 */
/* One trouble can show several times and in several places. This leaves one finding for it. */
#ifndef IOLAT_TOOL_DIAGNOSIS_RECONCILE_H
#define IOLAT_TOOL_DIAGNOSIS_RECONCILE_H

#include "diagnosis/findings.h"

/*
 * Of a trouble that shows on both sides of the block layer, the side of its cause gets the finding.
 * Returns false if @holdup is only an effect of one of @findings. Otherwise it drops its own effects.
 */
bool prevails(struct findings *findings, const struct topology *topology,
	      const struct finding *holdup, enum wait wait);
/* Sort the findings, and merge those of one cause. The worse of two stays, with its figures. */
void merge_all(struct findings *findings);

#endif
