// SPDX-License-Identifier: GPL-2.0
#include "source/installation.h"

#define EFI "/sys/firmware/efi/"
#define SECURE_BOOT EFI "efivars/SecureBoot-8be4df61-*"
/* These hold the certificates that are enrolled, in DER. Only root can read mok-variables. */
#define FIRMWARE_KEYS EFI "efivars/db-d719b2cb-*"
#define ALL_KEYS EFI "{efivars/db-d719b2cb-*,efivars/MokListRT*,mok-variables/MokListRT}"
#define LOCKDOWN "/sys/kernel/security/lockdown"
#define TAINT "/sys/module/iolat/taint"
#define DKMS_CERTIFICATE "/var/lib/dkms/mok.pub"
#define UBUNTU_CERTIFICATE "/var/lib/shim-signed/mok/MOK.der"
#define MAX_SERIAL_SIZE 64

enum answer { NO, YES, UNKNOWN };

static enum answer signatures_are_enforced(void)
{
	if (system_says("/sys/module/module/parameters/sig_enforce", "Y") ||
	    system_says(LOCKDOWN, "[integrity]") || system_says(LOCKDOWN, "[confidentiality]"))
		return YES;
	/* A mounted securityfs has no such file if the kernel has no lockdown. */
	if (system_says(LOCKDOWN, "[none]") || system_says(TAINT, "E") ||
	    (system_has("/sys/kernel/security/lsm") && !system_has(LOCKDOWN)))
		return NO;
	return UNKNOWN;
}

/* The variable has four bytes of attributes, and then its value. Without UEFI, both are false. */
static bool secure_boot_is(bool on)
{
	return system_holds(SECURE_BOOT, on ? "\0\0\0\1" : "\0\0\0\0", 4);
}

static const char *enforcer(void)
{
	if (secure_boot_is(true))
		return "Secure Boot";
	return system_says(LOCKDOWN, "[none]") || !system_has(LOCKDOWN) ? "signature enforcement" :
									  "lockdown";
}

/* DKMS gives every key the same name, so only the serial number tells two of them apart. */
static bool has_certificate(const char *pattern, const struct module_file *file)
{
	unsigned char serial[MAX_SERIAL_SIZE];
	char *next = (char *)file->sig_key;
	size_t size = 0;

	while (next && *next && size < sizeof(serial))
		serial[size++] = strtoul(next + (*next == ':'), &next, 16);
	return size && file->signer && system_says(pattern, file->signer) &&
	       system_holds(pattern, serial, size);
}

static enum answer key_is_enrolled(const struct module_file *file)
{
	__autofree char *key = xformat(" %s: ", file->signer ?: "");
	/* The kernel ignores the MOK list while Secure Boot is off. */
	const char *enrolled = secure_boot_is(false) ? FIRMWARE_KEYS : ALL_KEYS;

	/* libkmod can be built without the means to read a signature. */
	if (!file->signer || !file->sig_key)
		return UNKNOWN;
	if (has_certificate(enrolled, file))
		return YES;
	if (system_says(enrolled, file->signer))
		return NO;
	/* Only root sees the kernel's keyrings, which also have the keys that are built in. */
	if (system_says("/proc/keys", " .builtin_trusted_keys: "))
		return system_says("/proc/keys", key) ? YES : NO;
	/* A module that has loaded may have been signed with a key that is built in. */
	return system_says(enrolled, "") && !system_has(TAINT) ? NO : UNKNOWN;
}

static void mend_by_enrolling(struct verdict *verdict, const char *certificate)
{
	text_append(&verdict->summary, "; an enrolled key counts once it is confirmed at a reboot");
	if (secure_boot_is(false))
		text_append(&verdict->summary, ", and only while Secure Boot is on");
	verdict_mend(verdict, "sudo mokutil --import %s", certificate);
}

/* sign-file would append the signature to a compressed file, and so ruin it. */
static void mend_by_hand(struct verdict *verdict, const struct module_file *file)
{
	static const char *const unpackers[][2] = { { ".xz", "xz -d" },
						    { ".gz", "gzip -d" },
						    { ".zst", "zstd -d --rm" } };
	__autofree char *path = xstrdup(file->path);
	char *suffix = strrchr(path, '.');

	for (size_t i = 0; suffix && i < ARRAY_SIZE(unpackers); i++) {
		if (strcmp(suffix, unpackers[i][0]))
			continue;
		verdict_mend(verdict, "sudo %s %s && sudo depmod", unpackers[i][1], path);
		*suffix = '\0';
	}
	verdict_mend(verdict, "sudo /lib/modules/%s/build/scripts/sign-file sha256 %s %s",
		     file->kernel.release, "KEY CERTIFICATE", path);
}

static void mend_by_signing(struct verdict *verdict, const struct module_file *file)
{
	__autofree char *log = system_find("/var/log/iolat-signing-%s.log", file->kernel.release);

	if (file->dkms_version) {
		if (log)
			text_append(&verdict->summary, "; %s says why", log);
		text_append(&verdict->summary, "; DKMS signs it if openssl is installed");
		mend_by_building(verdict, file);
		mend_by_enrolling(verdict, system_has(UBUNTU_CERTIFICATE) ? UBUNTU_CERTIFICATE :
									    DKMS_CERTIFICATE);
		return;
	}
	if (file->is_ready_made) {
		mend_by_building(verdict, file);
		text_append(&verdict->summary, ", with KEY and CERT");
	} else {
		mend_by_hand(verdict, file);
	}
	mend_by_enrolling(verdict, "CERTIFICATE");
}

static const char *certificate_of(const struct module_file *file)
{
	if (has_certificate(DKMS_CERTIFICATE, file))
		return DKMS_CERTIFICATE;
	return has_certificate(UBUNTU_CERTIFICATE, file) ? UBUNTU_CERTIFICATE : "CERTIFICATE";
}

static void judge_key(struct verdict *verdict, const struct module_file *file)
{
	enum answer enrolled = key_is_enrolled(file);

	if (enrolled == YES) {
		verdict->status = VERDICT_OK;
		text_append(&verdict->summary, ", whose key is enrolled");
		return;
	}
	if (enrolled == UNKNOWN)
		verdict->status = VERDICT_UNKNOWN;
	text_append(&verdict->summary, enrolled == NO ? ", whose key is not enrolled" :
							", whose key may not be enrolled");
	mend_by_enrolling(verdict, certificate_of(file));
}

void judge_signature(struct verdicts *verdicts, const struct module_file *file)
{
	__autofree char *state = file->sig_id ?
					 xformat("signed by \"%s\"", file->signer ?: "unknown") :
					 xstrdup("unsigned");
	enum answer enforced = signatures_are_enforced();
	struct verdict *verdict;

	if (!file->vermagic) {
		verdict_add(verdicts, "signed", VERDICT_UNKNOWN, "there is no file to look at%s%s",
			    enforced == YES ? ", and it must be signed because of " : "",
			    enforced == YES ? enforcer() : "");
		return;
	}
	if (enforced == NO) {
		verdict_add(verdicts, "signed", VERDICT_OK,
			    "the kernel demands no signature, and iolat.ko is %s", state);
		return;
	}
	if (enforced == YES)
		verdict = verdict_add(verdicts, "signed", VERDICT_PROBLEM,
				      "%s is on, and iolat.ko is %s", enforcer(), state);
	else
		verdict =
			verdict_add(verdicts, "signed", VERDICT_UNKNOWN,
				    "lockdown may be on, as %s cannot be read, and iolat.ko is %s",
				    LOCKDOWN, state);
	if (file->sig_id)
		judge_key(verdict, file);
	else
		mend_by_signing(verdict, file);
}
