// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/sysmacros.h>
#include <syslog.h>

#include "source/host.h"
#include "source/machine.h"

/* Drivers log much trouble below the level of a warning. Those messages need one of these words. */
#define TROUBLE \
	"time ?out|timed out|reset|error\\>|fail|stuck|abort|offline|read-?only|switching pool|recovery of|link down|not responding"

#define DIGITS "0123456789"
#define MAX_RECORD 8192
#define MAX_TEXT 400
/* The rest of a flood waits for the next interval, for as long as the kernel keeps it. */
#define RECORDS_AT_ONCE 1000

/* A message is a repeat if it follows its like this closely, within a minute of the first. */
#define REPEAT_NS (10 * NSEC_PER_SEC)
/* Beyond so many unlike messages about a disk in a minute, the others are only counted. */
#define UNLIKE_PER_MINUTE 8

bool kernel_log_open(struct kernel_log *log, const char *path, bool no_files)
{
	*log = (struct kernel_log){ -1, no_files };
	if (regcomp(&log->trouble, TROUBLE, REG_EXTENDED | REG_ICASE | REG_NOSUB))
		must(NULL);
	log->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (log->fd >= 0)
		lseek(log->fd, 0, SEEK_END);
	return log->fd >= 0;
}

/* Skip what is no word, such as numbers, whether decimal or hexadecimal. */
static const char *next_word(const char *text, size_t *length)
{
	for (;; text += *length) {
		while (*text && !isalnum((unsigned char)*text))
			text++;
		for (*length = 0; isalnum((unsigned char)text[*length]);)
			++*length;
		if (!*text ||
		    (strspn(text, DIGITS "abcdef") < *length && strcspn(text, DIGITS) >= *length))
			return text;
	}
}

/* Repeats differ in their sectors, tags and times. */
static bool are_alike(const char *a, const char *b)
{
	for (size_t length = 1, other; length; a += length, b += length) {
		a = next_word(a, &length);
		b = next_word(b, &other);
		if (length != other || strncmp(a, b, length))
			return false;
	}
	return true;
}

static void add_message(struct facts *facts, const struct disk *disk, const char *text, uint64_t ns)
{
	size_t unlike = 0;

	for (size_t i = facts->count; i--;) {
		struct fact *fact = &facts->list[i];

		if (fact->first_ns + NSEC_PER_MINUTE < ns)
			break;
		/* A message seems to lie ahead once the clock has been set back. */
		if (fact->disk != disk || !fact->count || fact->first_ns > ns + CLOCK_SLACK_NS)
			continue;
		/* Only a number may tell two servers apart. */
		if (fact->last_ns + REPEAT_NS >= ns &&
		    (disk ? are_alike(fact->text, text) : !strncmp(fact->text, text, MAX_TEXT))) {
			fact->last_ns = MAX(fact->last_ns, ns);
			fact->count++;
			return;
		}
		unlike++;
	}
	if (unlike >= UNLIKE_PER_MINUTE && strcmp(text, MESSAGES_LEFT_OUT))
		add_message(facts, disk, MESSAGES_LEFT_OUT, ns);
	else
		*APPEND(facts->list, facts->count) =
			(struct fact){ disk, xformat("%.*s", MAX_TEXT, text), ns, ns, 1 };
}

/* Does @text have that word? The name of a disk may be followed by the number of a partition. */
static bool has_word(const char *text, const char *word, size_t length, bool is_disk)
{
	for (const char *at = text; (at = memmem(at, strlen(at), word, length)); at++) {
		const char *end = at + length;

		if (is_disk && !isdigit((unsigned char)end[-1]))
			end += strspn(end, DIGITS);
		else if (is_disk && *end == 'p' && isdigit((unsigned char)end[1]))
			end += 1 + strspn(end + 1, DIGITS);
		if ((at == text || !isalnum((unsigned char)at[-1])) &&
		    !isalnum((unsigned char)*end))
			return true;
	}
	return false;
}

/*
 * A message can name a disk, or device-mapper's number for it, or any device on the way to it, such
 * as the nvme0 or the ata1 of its path in sysfs.
 */
static bool is_about(struct kernel_log *log, const struct disk *disk, const char *text)
{
	char number[24], **path;

	while (log->nr_devices <= disk->index)
		APPEND(log->devices, log->nr_devices);
	path = &log->devices[disk->index];
	if (!*path) {
		__autofree char *link = sysfs_path(disk->name);

		*path = realpath(link, NULL) ?: xstrdup("");
	}
	for (const char *part = *path, *end; (end = strchr(part, '/')); part = end + 1)
		if (part + strcspn(part, DIGITS) < end && has_word(text, part, end - part, false))
			return true;
	snprintf(number, sizeof(number), "%u:%u", major(disk->devt), minor(disk->devt));
	return has_word(text, disk->name, strlen(disk->name), true) ||
	       (disk->devt && starts_with(text, "device-mapper: ") &&
		has_word(text, number, strlen(number), false));
}

static bool is_of_a_server(const char *text)
{
	return starts_with(text, "nfs: server ") || starts_with(text, "CIFS: ") ||
	       starts_with(text, "libceph: ") || starts_with(text, "ceph: ");
}

/*
 * A record is like "3,1234,5678901,-;text\n", with its priority, its number and its microseconds
 * since boot. Only the kernel can log with facility 0. Returns the text, or NULL if it is of no use.
 */
static const char *parse(const struct kernel_log *log, char *record, uint64_t *boot_ns)
{
	char *text = strchr(record, ';'), *path;
	unsigned int priority;
	uint64_t us;

	if (!text || sscanf(record, "%u,%*u,%" SCNu64, &priority, &us) != 2 ||
	    priority >= LOG_DEBUG)
		return NULL;
	*boot_ns = us * NSEC_PER_USEC;
	*strchrnul(++text, '\n') = '\0';
	path = strstr(text, " path /") ?: strstr(text, " (path: ");
	if (path && log->no_files)
		*path = '\0';
	return priority <= LOG_WARNING || is_of_a_server(text) ||
			       !regexec(&log->trouble, text, 0, NULL, 0) ?
		       text :
		       NULL;
}

void kernel_log_read(struct kernel_log *log, const struct reading *reading,
		     const struct interval *interval, struct facts *facts,
		     struct messages *messages)
{
	uint64_t now_ns = monotonic_ns(), boot_ns = 0, ns;

	if (log->fd < 0)
		return;
	facts_confirm(facts, NULL, "", interval->start_ns, interval->end_ns);
	for (size_t i = 0; i < RECORDS_AT_ONCE; i++) {
		char record[MAX_RECORD + 1];
		ssize_t size = read(log->fd, record, MAX_RECORD);
		const char *text;

		/* The kernel has moved on to its oldest record, which a flood will soon drop too. */
		if (size < 0 && errno == EPIPE) {
			if (!log->said_lost)
				add_notice(messages,
					   "the kernel dropped messages before they could be read");
			log->said_lost = true;
			continue;
		}
		if (size <= 0)
			return;
		record[size] = '\0';
		text = parse(log, record, &boot_ns);
		if (!text)
			continue;
		/* The log's clock drifts from the monotonic one, but the message came in this interval. */
		ns = interval->end_ns -
		     MIN(now_ns - MIN(boot_ns, now_ns), interval->end_ns - interval->start_ns);
		if (is_of_a_server(text))
			add_message(facts, NULL, text, ns);
		for_each_item(device, reading->devices, reading->nr_devices)
			if (is_about(log, device->sample.disk, text))
				add_message(facts, device->sample.disk, text, ns);
	}
}
