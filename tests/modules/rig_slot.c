// SPDX-License-Identifier: GPL-2.0
/* Puts a SCSI disk in slot 7 of an enclosure, as ses would. QEMU emulates none. */
#include <linux/enclosure.h>
#include <linux/module.h>
#include <scsi/scsi_device.h>
#include <scsi/scsi_host.h>

static ushort host;
module_param(host, ushort, 0444);

static struct enclosure_component_callbacks callbacks;
static struct enclosure_device *enclosure;

static int __init slot_init(void)
{
	struct Scsi_Host *adapter = scsi_host_lookup(host);
	struct scsi_device *disk = scsi_device_lookup(adapter, 0, 0, 0);
	struct enclosure_component *component;

	enclosure = enclosure_register(&adapter->shost_gendev, "shelf0", 1, &callbacks);
	component = enclosure_component_alloc(enclosure, 0, ENCLOSURE_COMPONENT_DEVICE, "Bay 07");
	component->slot = 7;
	WARN_ON(enclosure_component_register(component));
	WARN_ON(enclosure_add_device(enclosure, 0, &disk->sdev_gendev));

	scsi_device_put(disk);
	scsi_host_put(adapter);
	return 0;
}
module_init(slot_init);

static void __exit slot_exit(void)
{
	enclosure_unregister(enclosure);
}
module_exit(slot_exit);

MODULE_DESCRIPTION("iolat tests: an enclosure slot");
MODULE_LICENSE("GPL");
