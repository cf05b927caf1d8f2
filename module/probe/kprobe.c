// SPDX-License-Identifier: GPL-2.0
/* Attaching probes to functions of the kernel and of other modules, which stay free to unload. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cred.h>
#include <linux/module.h>

#include "probe/kprobe.h"

/* Every set, whether it is attached or not. The list is fixed while the notifier is registered. */
static struct iolat_kprobe_set *const *sets;
static unsigned int nr_sets;

/* A probe can follow this many calls to their return. */
#define NR_SLOTS 768
/*
 * Each CPU that is in a handler holds an instance too. Since 6.7, every possible CPU has room for a
 * pointer to each instance, so their number must not grow with the CPUs.
 */
#define NR_INSTANCES (NR_SLOTS + 256)

struct instance_data {
	struct iolat_kprobe *probe;
	atomic_t *of_disk, *of_owner; /* NULL until the call is counted */
	struct iolat_call call;
};

/*
 * A disk may hold as many slots as are still free, and one owner on that disk half as many. So a
 * hung disk takes half of the slots, a second one half of the rest, and so on. The owner is the
 * user, who may be able to make any number of cgroups. Only root's services count by cgroup.
 */
bool iolat_call_take_slot(struct iolat_call *call, const struct iolat_dev *dev)
{
	struct instance_data *data = container_of(call, struct instance_data, call);
	u64 owner = __kuid_val(current_real_cred()->uid) ?: iolat_task_cgroup_id(current);
	int nr_free, of_disk, of_owner;

	data->of_disk = &data->probe->calls.of_disk[dev->id % IOLAT_SLOT_BUCKETS];
	data->of_owner = &data->probe->calls.of_owner[(dev->id + owner) % IOLAT_SLOT_BUCKETS];
	nr_free = NR_SLOTS - atomic_inc_return(&data->probe->calls.all);
	of_disk = atomic_inc_return(data->of_disk);
	of_owner = atomic_inc_return(data->of_owner);
	/* The owner's bucket can also hold calls on other disks. */
	return of_disk <= nr_free && 2 * min(of_owner, of_disk) <= nr_free;
}

#ifdef IOLAT_HAVE_KPROBES

static void free_slot(struct instance_data *data)
{
	if (!data->of_disk)
		return;
	atomic_dec(data->of_owner);
	atomic_dec(data->of_disk);
	atomic_dec(&data->probe->calls.all);
}

static bool enter(struct iolat_kprobe *probe, struct pt_regs *regs, struct iolat_call *call)
{
	bool returns;

	rcu_read_lock_sched();
	returns = probe->enter((void *)regs_get_kernel_argument(regs, 0),
			       (void *)regs_get_kernel_argument(regs, 1), call);
	rcu_read_unlock_sched();
	return returns;
}

/*
 * When a kretprobe runs out of instances, the kernel calls no handler, and the missed call could
 * not be counted for its device. So the calls are counted here; see also note_misses().
 */
static int entered(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kretprobe *kretprobe = iolat_kretprobe_of(instance);
	struct instance_data *data = (void *)instance->data;

	/* The probe is being detached. */
	if (!kretprobe)
		return 1;
	data->probe = container_of(kretprobe, struct iolat_kprobe, kretprobe);
	data->of_disk = NULL;
	if (enter(data->probe, regs, &data->call))
		return 0;
	free_slot(data);
	return 1;
}

static int returned(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct instance_data *data = (void *)instance->data;

	rcu_read_lock_sched();
	data->probe->leave(&data->call, regs_return_value(regs));
	rcu_read_unlock_sched();
	free_slot(data);
	return 0;
}

static int passed(struct kprobe *kprobe, struct pt_regs *regs)
{
	enter(container_of(kprobe, struct iolat_kprobe, kretprobe.kp), regs, NULL);
	return 0;
}

/* A kretprobe's pool takes 12 KiB for each possible CPU, so only @leave gets one. */
static int attach_probe(struct iolat_kprobe *probe)
{
	int err;

	/* Calls that were under way when the probe was last detached have not been counted out. */
	memset(&probe->calls, 0, sizeof(probe->calls));
	probe->kretprobe = (struct kretprobe){
		.kp.symbol_name = probe->symbol,
		.kp.pre_handler = probe->leave ? NULL : passed,
		.entry_handler = entered,
		.handler = returned,
		.data_size = sizeof(struct instance_data),
		.maxactive = NR_INSTANCES,
	};
	err = probe->leave ? register_kretprobe(&probe->kretprobe) :
			     register_kprobe(&probe->kretprobe.kp);
	WRITE_ONCE(probe->attached, !err);
	return err;
}

#else

static int attach_probe(struct iolat_kprobe *probe)
{
	return -EOPNOTSUPP;
}

#endif

static bool is_in(const struct iolat_kprobe *probe, const struct module *module)
{
	return probe->module && !strcmp(probe->module, module->name);
}

/*
 * The set is blind for the moment of a miss. A pool runs out only with hundreds of CPUs in its
 * handlers. The kernel also skips a probe that an interrupt reaches within another kprobe's handler,
 * which can lose an NVMe failover. Preemption is off so that an old time cannot erase a new miss.
 */
static void note_misses(struct iolat_kprobe_set *set)
{
	struct iolat_kprobe *probe;

	preempt_disable();
	for (probe = set->probes; probe < set->probes + set->count; probe++) {
		/* With the releases below, a concurrent reader sees a count or the time. */
		unsigned long nested = smp_load_acquire(&probe->kretprobe.kp.nmissed);
		/* Likewise. */
		int refused = smp_load_acquire(&probe->kretprobe.nmissed);

		if (!refused && !(nested && probe->kinds == BIT(IOLAT_KIND_HEAD)))
			continue;
		WRITE_ONCE(set->missed_at_ns, ktime_get_mono_fast_ns());
		/* Pairs with the second acquire above. */
		smp_store_release(&probe->kretprobe.nmissed, 0);
		/* Pairs with the first. */
		smp_store_release(&probe->kretprobe.kp.nmissed, 0);
	}
	preempt_enable();
}

/* Detach the probes in @module, or all if it is NULL. Each kind shares one RCU grace period. */
static void detach_probes(struct iolat_kprobe_set *set, const struct module *module)
{
	struct kretprobe *kretprobes[IOLAT_MAX_KPROBES];
	struct kprobe *kprobes[IOLAT_MAX_KPROBES];
	int nr_kretprobes = 0, nr_kprobes = 0;
	struct iolat_kprobe *probe;

	for (probe = set->probes; probe < set->probes + set->count; probe++) {
		if (!probe->attached || (module && !is_in(probe, module)))
			continue;
		if (probe->leave)
			kretprobes[nr_kretprobes++] = &probe->kretprobe;
		else
			kprobes[nr_kprobes++] = &probe->kretprobe.kp;
		WRITE_ONCE(probe->attached, false);
	}
	if (nr_kretprobes)
		unregister_kretprobes(kretprobes, nr_kretprobes);
	if (nr_kprobes)
		unregister_kprobes(kprobes, nr_kprobes);
	note_misses(set);
}

/* Attach the probes in @module, or all if it is NULL. It fails only for one that is required. */
static int attach_probes(struct iolat_kprobe_set *set, const struct module *module)
{
	struct iolat_kprobe *probe;
	int err;

	for (probe = set->probes; probe < set->probes + set->count; probe++) {
		if (probe->attached || (module && !is_in(probe, module)))
			continue;
		err = attach_probe(probe);
		if (err && probe->required)
			return err;
		/* The module of a probe may simply not be loaded. */
		if (err && !(probe->module && !module && err == -ENOENT))
			pr_notice(
				"time spent in %s() may be missed, as it could not be probed: %pe\n",
				probe->symbol, ERR_PTR(err));
	}
	return 0;
}

int iolat_kprobes_attach(struct iolat_kprobe_set *set)
{
	int err = attach_probes(set, NULL);

	if (err) {
		detach_probes(set, NULL);
		return err;
	}
	/* Pairs with is_attached(). */
	smp_store_release(&set->attached, true);
	return 0;
}

void iolat_kprobes_detach(struct iolat_kprobe_set *set)
{
	WRITE_ONCE(set->attached, false);
	/* Pairs with is_attached(). */
	smp_wmb();
	detach_probes(set, NULL);
}

/* A probe is missing only if this is true both before and after it was looked for. */
static bool is_attached(const struct iolat_kprobe_set *set)
{
	/* Pairs with iolat_kprobes_detach(). */
	smp_rmb();
	/* Pairs with iolat_kprobes_attach(). */
	return smp_load_acquire(&set->attached);
}

/* A probe is placed after a landing pad or a prologue, on the architectures that have one. */
#define MAX_PROBE_OFFSET 16

bool iolat_kprobes_lack(const struct iolat_kprobe_set *set, const void *function)
{
	const struct iolat_kprobe *probe;

	if (!is_attached(set))
		return false;
	for (probe = set->probes; probe < set->probes + set->count; probe++)
		if (READ_ONCE(probe->attached) &&
		    (unsigned long)READ_ONCE(probe->kretprobe.kp.addr) - (unsigned long)function <=
			    MAX_PROBE_OFFSET)
			return false;
	return is_attached(set);
}

u64 iolat_kprobe_set_blind_until(const struct iolat_kprobe_set *set, enum iolat_kind kind)
{
	bool attached = __is_defined(IOLAT_HAVE_KPROBES) && is_attached(set);
	const struct iolat_kprobe *probe;

	for (probe = set->probes; attached && probe < set->probes + set->count; probe++)
		if (probe->kinds & BIT(kind) && !READ_ONCE(probe->attached) && is_attached(set))
			return IOLAT_STILL_BLIND;
	return READ_ONCE(set->missed_at_ns);
}

/* The compiler must neither copy this function nor find that it leaves @seen alone. */
static noinline __noclone void iolat_canary(bool *seen)
{
	barrier_data(seen);
}

static bool canary_entered(void *seen, void *unused, struct iolat_call *call)
{
	*(bool *)seen = true;
	return false;
}

static struct iolat_kprobe canary_kprobes[] = {
	{ .symbol = "iolat_canary", .enter = canary_entered },
};

IOLAT_DEFINE_KPROBE_SET(iolat_canary_kprobes, canary_kprobes);

u64 iolat_kprobes_blind_until(void)
{
	static u64 blind_until_ns;
	bool seen = false;
	unsigned int i;

	for (i = 0; i < nr_sets; i++)
		note_misses(sets[i]);
	/* A kernel with no kprobes cannot lose them. docs/kernels.md says what it lacks. */
	if (__is_defined(IOLAT_HAVE_KPROBES) && is_attached(&iolat_canary_kprobes)) {
		iolat_canary(&seen);
		if (is_attached(&iolat_canary_kprobes))
			iolat_note_sight(&blind_until_ns, seen);
	}
	return READ_ONCE(blind_until_ns);
}

static bool has_probe_in(const struct iolat_kprobe_set *set, const struct module *module)
{
	unsigned int i;

	for (i = 0; i < set->count; i++)
		if (is_in(&set->probes[i], module))
			return true;
	return false;
}

/* The holder of the lock may be waiting for memory, and other modules must not wait with it. */
static int module_event(struct notifier_block *block, unsigned long state, void *module)
{
	unsigned int i;

	if (state != MODULE_STATE_LIVE && state != MODULE_STATE_GOING)
		return NOTIFY_DONE;

	for (i = 0; i < nr_sets; i++) {
		if (!has_probe_in(sets[i], module))
			continue;
		mutex_lock(&iolat_features_lock);
		if (state == MODULE_STATE_GOING)
			detach_probes(sets[i], module);
		else if (sets[i]->attached)
			attach_probes(sets[i], module);
		mutex_unlock(&iolat_features_lock);
	}
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = module_event };

void __init iolat_kprobes_init(struct iolat_kprobe_set *const *all, unsigned int count)
{
	sets = all;
	nr_sets = count;
	register_module_notifier(&notifier);
}

void iolat_kprobes_exit(void)
{
	unregister_module_notifier(&notifier);
}
