// SPDX-License-Identifier: GPL-2.0
/*
 * Learning the names of pods and containers from the files that their runtimes keep on the host.
 * Those files can be on a disk that hangs, so one thread reads them, until the program ends.
 * Another reads the host's mounts, which can wait for btrfs.
 */
#include <glob.h>
#include <json.h>
#include <semaphore.h>
#include <sys/stat.h>

#include "model/containers.h"
#include "source/full.h"

#define FIRST_READING_NS (500 * NSEC_PER_MSEC)
/* Docker writes a container's file after its folder, so a change is looked at for this long. */
#define SETTLING_S 5

static sem_t has_read;

static pthread_mutex_t mounts_lock = PTHREAD_MUTEX_INITIALIZER; /* it guards the next two */
static struct mount_table latest_mounts;
static bool mounts_are_new;

/* The folder is NAMESPACE_POD_UID. Kubernetes allows no underscore in a name. */
static void learn_pod(const char *path)
{
	char space[64], pod[256], uid[40];

	if (sscanf(strstr(path, "/pods/") ?: "", "/pods/%63[^_]_%255[^_]_%39[-0-9a-f]", space, pod,
		   uid) == 3)
		containers_learn("%s %s/%s", uid, space, pod);
}

/*
 * The link is POD_NAMESPACE_CONTAINER-ID.log, and leads into the pod's folder. Only root can
 * list those folders, but any user can read the link.
 */
static void learn_container(const char *link)
{
	char space[64], pod[256], name[256], target[PATH_MAX] = {}, *id;

	if (sscanf(basename(link), "%255[^_]_%63[^_]_%255[^.]", pod, space, name) != 3)
		return;
	id = strrchr(name, '-');
	if (!id)
		return;
	*id++ = '\0';
	containers_learn("pod/%s %s/%s/%s", id, space, pod, name);
	if (readlink(link, target, sizeof(target) - 1) > 0)
		learn_pod(target);
}

/* Returns NULL unless there is a text at that JSON pointer. */
static const char *text_at(json_object *root, const char *pointer)
{
	json_object *value = NULL;

	json_pointer_get(root, pointer, &value);
	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

/* The file also has the container's environment, of which nothing is kept. */
static void learn_docker(const char *folder)
{
	__autofree char *path = xformat("%s/config.v2.json", folder);
	json_object *config = containers_know(basename(folder)) ? NULL :
								  json_object_from_file(path);
	const char *name = text_at(config, "/Name");

	if (name)
		containers_learn("%s docker %s", basename(folder), name + (*name == '/'));
	json_object_put(config);
}

/* The files are containers.json, and volatile-containers.json for those that run with --rm. */
static void learn_podman(const char *path)
{
	json_object *all = json_object_from_file(path), *one;

	for (int i = 0; !json_pointer_getf(all, &one, "/%d", i); i++) {
		const char *id = text_at(one, "/id"), *name = text_at(one, "/names/0");

		if (id && name)
			containers_learn("%s podman %s", id, name);
	}
	json_object_put(all);
}

/* Rootless runtimes are left out, because the recorder must not read files that a user controls. */
static const struct {
	const char *folder, *entries;
	void (*learn)(const char *path);
} places[] = {
	{ "/var/log/pods", "*", learn_pod },
	{ "/var/log/containers", "*", learn_container },
	{ "/var/lib/docker/containers", "*", learn_docker },
	{ "/var/lib/containers/storage/overlay-containers", "*containers.json", learn_podman },
};

void runtimes_read(const char *root, time_t since)
{
	for_each_item(place, places, ARRAY_SIZE(places)) {
		__autofree char *path = xformat("%s%s", root, place->folder);
		struct stat folder;
		glob_t found;

		if (stat(path, &folder) || folder.st_ctime < since)
			continue;
		text_append(&path, "/%s", place->entries);
		glob(path, GLOB_NOSORT, NULL, &found);
		for_each_item(entry, found.gl_pathv, found.gl_pathc)
			place->learn(*entry);
		globfree(&found);
	}
}

static void *read_names(void *unused)
{
	uint64_t renewed_ns = monotonic_ns();

	pthread_setname_np(pthread_self(), "iolat-names");
	for (time_t since = 0;; sleep(1)) {
		time_t now = time(NULL);

		if (monotonic_ns() - renewed_ns >= CONTAINERS_RENEWED_NS) {
			containers_renew();
			renewed_ns = monotonic_ns();
			since = 0;
		}
		runtimes_read("", MIN(since, now - SETTLING_S));
		if (!since)
			sem_post(&has_read);
		since = now - SETTLING_S;
	}
	return NULL;
}

static void *read_mounts(void *unused)
{
	pthread_setname_np(pthread_self(), "iolat-mounts");
	for (FILE *mountinfo = NULL;; sleep(1)) {
		struct mount_table mounts = {};

		if (!host_mounts_update(&mountinfo, &mounts))
			continue;
		GUARD(&mounts_lock);
		mount_table_free(&latest_mounts);
		latest_mounts = mounts;
		mounts_are_new = true;
	}
	return NULL;
}

void runtimes_watch(void)
{
	struct timespec due = timespec_of(monotonic_ns() + FIRST_READING_NS);
	static bool started;

	if (started)
		return;
	sem_init(&has_read, 0, 0);
	started = !thread_start(read_names, NULL, 0);
	if (started)
		sem_clockwait(&has_read, CLOCK_MONOTONIC, &due);
}

bool runtimes_watch_mounts(void)
{
	return !thread_start(read_mounts, NULL, 0);
}

void runtimes_take_mounts(struct mount_table *table)
{
	struct mount_table old = *table;

	GUARD(&mounts_lock);
	if (!mounts_are_new)
		return;
	*table = latest_mounts;
	latest_mounts = old;
	mounts_are_new = false;
}
