// SPDX-License-Identifier: GPL-2.0
/* Module parameters. */
#include <linux/capability.h>
#include <linux/log2.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "iface/iface.h"

static int max_bios_set(const char *text, const struct kernel_param *param)
{
	unsigned int value;
	int err = kstrtouint(text, 0, &value);

	if (err)
		return err;
	if (value < 16 || value > SZ_4M)
		return -ERANGE;
	iolat_params.max_bios = roundup_pow_of_two(value);
	return 0;
}

/* kstrtobool() looks at the first letter only, and takes "10" or "nonsense". */
int iolat_parse_switch(const char *text, bool *on)
{
	static const char *const words[] = { "0", "1", "n", "y", "N", "Y", "off", "on" };
	int i = sysfs_match_string(words, text);

	if (i < 0)
		return i;
	*on = i % 2;
	return 0;
}

/* The files' modes would also let in a user namespace that maps root. */
static int check_writer(void)
{
	if (THIS_MODULE->state == MODULE_STATE_COMING && capable(CAP_SYS_MODULE))
		return 0;
	return capable(CAP_SYS_ADMIN) ? 0 : -EPERM;
}

static int ullong_set(const char *text, const struct kernel_param *param)
{
	return check_writer() ?: param_set_ullong(text, param);
}

static int uint_set(const char *text, const struct kernel_param *param)
{
	return check_writer() ?: param_set_uint(text, param);
}

static int enabled_set(const char *text, const struct kernel_param *param)
{
	bool on;

	return check_writer() ?: iolat_parse_switch(text, &on) ?: iolat_set_module_enabled(on);
}

static int enabled_get(char *buf, const struct kernel_param *param)
{
	return sprintf(buf, "%d\n", iolat_module_enabled());
}

static int default_enabled_set(const char *text, const struct kernel_param *param)
{
	return check_writer() ?: iolat_parse_switch(text, &iolat_params.default_enabled);
}

static int switch_get(char *buf, const struct kernel_param *param)
{
	return sprintf(buf, "%d\n", READ_ONCE(*(bool *)param->arg));
}

static int plain_set(const char *text, const struct kernel_param *param)
{
	int err = iolat_parse_switch(text, &iolat_params.plain);

	return !err && IOLAT_PLAIN_BUILD && !iolat_params.plain ? -EOPNOTSUPP : err;
}

static int feature_set(const char *text, const struct kernel_param *param)
{
	bool on;
	int err = check_writer() ?: iolat_parse_switch(text, &on);

	return err ?: iolat_feature_set_param((unsigned long)param->arg, on);
}

static int feature_get(char *buf, const struct kernel_param *param)
{
	return sprintf(buf, "%d\n", iolat_feature_param((unsigned long)param->arg));
}

#define feature_param(name, feature) \
	module_param_call(name, feature_set, feature_get, (void *)(feature), 0644)

feature_param(time_limits, IOLAT_FEATURE_LIMITS);
MODULE_PARM_DESC(time_limits, "Whether to time the wait for a cgroup's io.max (default 1)");

feature_param(fsync, IOLAT_FEATURE_FSYNC);
MODULE_PARM_DESC(fsync, "Whether to time fsync even while no program asks for it (default 0)");

module_param_call(enabled, enabled_set, enabled_get, NULL, 0644);
MODULE_PARM_DESC(enabled, "Global switch; 0 detaches every probe (default 1)");

module_param_call(default_enabled, default_enabled_set, switch_get, &iolat_params.default_enabled,
		  0644);
MODULE_PARM_DESC(default_enabled, "Whether a new device starts enabled (default 1)");

module_param_call(default_threshold_ns, ullong_set, param_get_ullong,
		  &iolat_params.default_threshold_ns, 0644);
MODULE_PARM_DESC(default_threshold_ns, "Outlier threshold of a new device (default 500 ms)");

module_param_call(max_memory_mb, uint_set, param_get_uint, &iolat_params.max_memory_mb, 0644);
MODULE_PARM_DESC(max_memory_mb, "Cap on per-CPU memory, in MiB (default 256)");

module_param_call(plain, plain_set, switch_get, &iolat_params.plain, 0444);
MODULE_PARM_DESC(plain, "Use tracepoints only; waits, fsync and states are then unknown");

module_param_call(max_bios, max_bios_set, param_get_uint, &iolat_params.max_bios, 0444);
MODULE_PARM_DESC(max_bios, "Bios in flight that can be timed, 16 to 4194304 (default 65536)");
