/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Features are what iolat measures for all devices at once, mostly with kprobes. A feature runs
 * while it has users and the global switch is on. Its parameter is one user, and so is each lease.
 *
 * Attaching a kprobe can take a good part of a second, so features have a mutex of their own.
 */
#ifndef _IOLAT_FEATURES_H
#define _IOLAT_FEATURES_H

#include "device/device.h"

extern struct mutex iolat_features_lock;

/* Hold iolat_features_lock for these three. A failure changes nothing. */
int iolat_feature_get(enum iolat_feature feature);
void iolat_feature_put(enum iolat_feature feature);
/* Follow the global switch. A feature that cannot start is refused, and the log says so. */
void iolat_features_run(bool on);

/* The parameter of a feature. It reads as off while the feature is refused. */
int iolat_feature_set_param(enum iolat_feature feature, bool on);
bool iolat_feature_param(enum iolat_feature feature);

/* Tells whether the kernel refused the feature at its last start. Plain mode refuses them all. */
bool iolat_feature_is_refused(enum iolat_feature feature);

#endif /* _IOLAT_FEATURES_H */
