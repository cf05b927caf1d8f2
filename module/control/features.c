// SPDX-License-Identifier: GPL-2.0
/* Starting and stopping features as their users and the global switch require. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "control/control.h"

struct feature {
	const char *subject;
	unsigned int users;
	bool param;
	bool started;
	bool refused;
};

static bool running;
static struct feature features[IOLAT_NR_FEATURES] = {
	[IOLAT_FEATURE_WAITS] = { "waits that have not ended", .users = 1 },
	[IOLAT_FEATURE_LIMITS] = { "limits (io.max)", .users = 1, .param = true },
	[IOLAT_FEATURE_FSYNC] = { "calls of fsync" },
};

static int count_fsync(bool on)
{
	struct iolat_dev *dev;
	unsigned int id;
	int err = 0;

	mutex_lock(&iolat_lock);
	iolat_for_each_dev(dev, id) {
		if (on && !err)
			err = iolat_counters_add_fsync(dev->counters);
		cond_resched();
	}
	iolat_times_fsync = on && !err;
	iolat_for_each_dev(dev, id) {
		raw_spin_lock(&dev->lock);
		iolat_update_fsync_span(dev, ktime_get_ns());
		raw_spin_unlock(&dev->lock);
	}
	mutex_unlock(&iolat_lock);
	return err;
}

static int start(enum iolat_feature feature)
{
	int err = iolat_probes_start_feature(feature);

	if (!err && feature == IOLAT_FEATURE_FSYNC) {
		err = count_fsync(true);
		if (err)
			iolat_probes_stop_feature(feature);
	}
	features[feature].started = !err;
	WRITE_ONCE(features[feature].refused, !!err);
	return err;
}

static void stop(enum iolat_feature feature)
{
	if (feature == IOLAT_FEATURE_FSYNC)
		count_fsync(false);
	iolat_probes_stop_feature(feature);
	features[feature].started = false;
}

static int update(enum iolat_feature feature)
{
	bool wanted = running && features[feature].users;

	lockdep_assert_held(&iolat_features_lock);
	if (wanted == features[feature].started)
		return 0;
	if (wanted)
		return start(feature);
	stop(feature);
	return 0;
}

int iolat_feature_get(enum iolat_feature feature)
{
	int err;

	features[feature].users++;
	err = update(feature);
	if (!err)
		return 0;
	features[feature].users--;
	/* The reasons why a kprobe is refused would mean something else to the caller. */
	return err == -ENOMEM ? err : -EOPNOTSUPP;
}

void iolat_feature_put(enum iolat_feature feature)
{
	if (!--features[feature].users)
		update(feature);
}

/* The other features rely on the first one, so it is the first to start and the last to stop. */
void iolat_features_run(bool on)
{
	enum iolat_feature feature;
	unsigned int i;
	int err;

	if (on == running)
		return;
	running = on;
	for (i = 0; i < IOLAT_NR_FEATURES; i++) {
		feature = on ? i : IOLAT_NR_FEATURES - 1 - i;
		err = update(feature);
		if (err && !iolat_is_plain())
			pr_notice("%s are not timed, as a kprobe could not be set: %pe\n",
				  features[feature].subject, ERR_PTR(err));
	}
}

int iolat_feature_set_param(enum iolat_feature feature, bool on)
{
	int err;

	mutex_lock(&iolat_features_lock);
	/* Even if the parameter is on already, this retries a feature that was refused. */
	err = on ? iolat_feature_get(feature) : 0;
	if (!err) {
		if (features[feature].param)
			iolat_feature_put(feature);
		WRITE_ONCE(features[feature].param, on);
	}
	mutex_unlock(&iolat_features_lock);
	return err;
}

bool iolat_feature_param(enum iolat_feature feature)
{
	return READ_ONCE(features[feature].param) && !iolat_feature_is_refused(feature);
}

bool iolat_feature_is_refused(enum iolat_feature feature)
{
	return iolat_is_plain() || READ_ONCE(features[feature].refused);
}
