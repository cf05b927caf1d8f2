// SPDX-License-Identifier: GPL-2.0
#include "base/format.h"
#include "base/readers.h"
#include "source/installation.h"
#include "source/procfile.h"

/* systemd makes this link when a service starts, and removes it when the service stops. */
#define STARTED "/run/systemd/units/invocation:"
#define TEXTFILE_DIR "/var/lib/prometheus/node-exporter"
#define STARTING_NS (15 * NSEC_PER_SEC)
#define NEVER UINT64_MAX

struct job {
	const char *topic;
	const char *file;
	const char *log; /* a file that can be written in its place, or NULL */
	const char *unit; /* the one that the operator enables */
	const char *service; /* the one that is active for as long as the job is on */
	const char *journal;
	const char *enable;
	const char *restart;
};

static const struct job export = {
	.topic = "export",
	.file = "/run/iolat/iolat.prom",
	.unit = "iolat-export.timer",
	.service = "iolat-textfile.service",
	.journal = "iolat-export",
	.enable = "iolat",
	.restart = "iolat-export.timer iolat-export.service",
};

static const struct job recorder = {
	.topic = "recorder",
	.file = DEFAULT_RECORDING,
	.log = DEFAULT_RECORDING "-wal",
	.unit = "iolat-record.service",
	.service = "iolat-record.service",
	.journal = "iolat-record",
	.enable = "iolat-record",
	.restart = "iolat-record",
};

static bool is_enabled(const char *unit)
{
	return system_has("/{etc,run}/systemd/system/*.wants/%s", unit);
}

static bool is_active(const char *service)
{
	return system_has(STARTED "%s", service);
}

/* A masked unit is a link to /dev/null. */
static bool is_masked(const char *unit)
{
	__autofree char *path = xformat("%s/etc/systemd/system/%s", system_root, unit);
	struct stat file;

	return !stat(path, &file) && S_ISCHR(file.st_mode);
}

static bool is_wanted(const struct job *job)
{
	return !is_masked(job->unit) && (is_enabled(job->unit) || is_active(job->service) ||
					 (job == &export && is_enabled("iolat.service")));
}

bool module_is_wanted(void)
{
	return is_enabled("iolat.service") || is_active("iolat.service") || is_wanted(&export) ||
	       is_wanted(&recorder) || system_has("/etc/modules-load.d/iolat.conf");
}

const char *load_command(bool loaded)
{
	if (is_active("iolat.service") || (!loaded && is_enabled("iolat.service")))
		return "sudo systemctl restart iolat";
	return loaded ? "sudo rmmod iolat && sudo modprobe iolat" : "sudo modprobe iolat";
}

/* How far a file's time is from now, in either direction. Returns NEVER with errno set. */
static uint64_t age_of(const char *name)
{
	__autofree char *path = xformat("%s%s", system_root, name);
	uint64_t then_ns, now_ns;
	struct stat file;

	if (lstat(path, &file))
		return NEVER;
	then_ns = file.st_mtim.tv_sec * NSEC_PER_SEC + file.st_mtim.tv_nsec;
	now_ns = realtime_ns();
	return MAX(now_ns, then_ns) - MIN(now_ns, then_ns);
}

static void add_stale(struct verdicts *verdicts, const struct job *job, uint64_t age_ns)
{
	struct verdict *verdict =
		verdict_add(verdicts, job->topic, VERDICT_PROBLEM, "%s ", job->file);

	if (age_ns == NEVER)
		text_append(&verdict->summary, "is not being written");
	else
		text_append(&verdict->summary, "was last written %s ago", format_span(age_ns).text);
	text_append(&verdict->summary, "; see 'journalctl -u %s'", job->journal);
	verdict_mend(verdict, "sudo systemctl restart %s", job->restart);
}

/* As in systemd's EnvironmentFile, the last assignment counts, and its value may be quoted. */
static char *textfile_dir(void)
{
	char *rest = procfile_read("%s/etc/default/iolat", system_root);
	char *folder = xstrdup(TEXTFILE_DIR), *value;

	for (const char *line; (line = strsep(&rest, "\n"));) {
		if (sscanf(line, " TEXTFILE_DIR = %m[^\r\n]", &value) != 1)
			continue;
		for (size_t end = strlen(value); end && strchr(" \t\"'", value[end - 1]);)
			value[--end] = '\0';
		free(folder);
		folder = xstrdup(value + strspn(value, "\"'"));
		free(value);
	}
	return folder;
}

/* The link is made when the export starts, so a folder that was made or named later has none. */
static void judge_link(struct verdict *verdict)
{
	__autofree char *folder = textfile_dir();
	__autofree char *path = xformat("%s%s", system_root, folder);
	__autofree char *link = xformat("%s/iolat.prom", path);
	bool has_folder;

	if (!access(link, F_OK))
		return;
	if (errno == EACCES) {
		verdict->status = VERDICT_UNKNOWN;
		text_append(&verdict->summary, ", but this user cannot look into %s", folder);
		verdict_mend(verdict, "sudo iolat check");
		return;
	}
	/* A host without node_exporter has neither the setting nor the default folder. */
	has_folder = !access(path, F_OK);
	if (!has_folder && !strcmp(folder, TEXTFILE_DIR))
		return;
	verdict->status = VERDICT_PROBLEM;
	text_append(&verdict->summary, ", but is not linked into %s%s", folder,
		    has_folder ? "" : "; create that folder, or correct TEXTFILE_DIR");
	verdict_mend(verdict, "sudo systemctl restart %s", export.service);
}

/* A fresh file proves little. A recorder that fails to start can still touch its file. */
static void judge_fresh(struct verdicts *verdicts, const struct job *job, uint64_t age_ns)
{
	struct verdict *verdict = verdict_add(verdicts, job->topic, VERDICT_OK,
					      "%s was written %s ago", job->file,
					      format_span(age_ns).text);

	if (is_wanted(job) && !is_active(job->service)) {
		verdict->status = VERDICT_PROBLEM;
		text_append(&verdict->summary, ", but %s is not running; see 'journalctl -u %s'",
			    job->unit, job->journal);
		verdict_mend(verdict, "sudo systemctl restart %s", job->restart);
	} else if (job == &export && is_active(job->service)) {
		judge_link(verdict);
	}
}

static void judge_job(struct verdicts *verdicts, const struct job *job, uint64_t max_age_ns)
{
	__autofree char *started = xformat(STARTED "%s", job->service);
	uint64_t log_ns = job->log ? age_of(job->log) : NEVER, file_ns = age_of(job->file);
	bool hidden = file_ns == NEVER && errno != ENOENT;
	uint64_t age_ns = file_ns == NEVER ? NEVER : MIN(file_ns, log_ns);

	if (age_ns <= max_age_ns)
		judge_fresh(verdicts, job, age_ns);
	else if (is_masked(job->unit))
		verdict_mend(verdict_add(verdicts, job->topic, VERDICT_OFF, "%s is masked",
					 job->unit),
			     "sudo systemctl unmask %s", job->unit);
	else if (!is_wanted(job))
		verdict_mend(verdict_add(verdicts, job->topic, VERDICT_OFF, "%s is not enabled",
					 job->unit),
			     "sudo systemctl enable --now %s", job->enable);
	else if (hidden && is_active(job->service))
		verdict_mend(verdict_add(verdicts, job->topic, VERDICT_UNKNOWN,
					 "it is running, but this user cannot see %s", job->file),
			     "sudo iolat check");
	else if (age_of(started) < STARTING_NS)
		verdict_add(verdicts, job->topic, VERDICT_UNKNOWN,
			    "it has just started, and has yet to write %s", job->file);
	else
		add_stale(verdicts, job, age_ns);
}

void judge_units(struct verdicts *verdicts, uint64_t max_age_ns, bool switched_off)
{
	judge_job(verdicts, &export, max_age_ns);
	if (switched_off && is_active(recorder.service))
		verdict_add(verdicts, recorder.topic, VERDICT_OFF,
			    "the recorder has nothing to write while iolat is switched off");
	else
		judge_job(verdicts, &recorder, max_age_ns);
}
