# SPDX-License-Identifier: GPL-2.0

obj-m := iolat.o

stats := block budget cell counters kick outliers read reserve rows shared tables tally
device := account breakdown chain device file submitters
probe := bio evict hook multipath pass_down pending probes request scan scan_requests submit
# "make IOLAT_PLAIN=1" leaves out all that plain mode does not run.
ifneq ($(IOLAT_PLAIN),1)
probe += fsync held issue_time kprobe state waits watch
endif
control := breakdowns features inflight promote reuse settings snapshot tracking
iface := debugfs netlink netlink_blocked netlink_breakdown netlink_io netlink_lease \
	netlink_message netlink_stats params sysfs sysfs_folder
iolat-y := module/main.o \
	$(foreach layer, stats device probe control iface, $($(layer):%=module/$(layer)/%.o))

ccflags-y := -I$(src)/uapi -I$(src)/module -I$(obj)/module/compat \
	-DIOLAT_VERSION='"$(shell cat $(src)/VERSION)"' $(if $(filter 1,$(IOLAT_PLAIN)),-DIOLAT_PLAIN)

quiet_cmd_detect = DETECT  $@
      cmd_detect = $(CONFIG_SHELL) $(src)/module/compat/detect.sh $@ $(KERNELRELEASE) \
	$(objtree) $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) \
	$(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS)

$(obj)/module/compat/detected.h: $(addprefix $(src)/module/compat/, features.c detect.sh) FORCE
	$(call if_changed,detect)

$(addprefix $(obj)/, $(iolat-y)): $(obj)/module/compat/detected.h
targets += module/compat/detected.h

# Set by scripts/build-module.
ifdef IOLAT_TESTS
obj-m += tests/modules/ tests/kunit/
subdir-ccflags-y := -I$(src)/uapi -I$(src)/module -I$(obj)/module/compat
$(obj)/tests/modules $(obj)/tests/kunit: $(obj)/module/compat/detected.h
endif
