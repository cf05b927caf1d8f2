// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <signal.h>
#include <term.h>
#include <wchar.h>

#include "watch/screen.h"

/* A slow link can split the bytes of an arrow key by this much. */
#define ESCAPE_DELAY_MS 200

static _Noreturn void refuse(const char *what)
{
	fail("watch needs %s; use 'iolat 1' for lines that scroll", what);
}

void screen_check(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		refuse("a terminal");
}

void screen_close(void)
{
	if (!isendwin())
		endwin();
}

static void close_and_die(int number)
{
	screen_close();
	raise(number);
}

static void catch_deadly_signals(void)
{
	static const int signals[] = { SIGHUP,	SIGINT,	 SIGQUIT, SIGTERM, SIGUSR1,
				       SIGUSR2, SIGALRM, SIGPIPE, SIGXCPU, SIGABRT,
				       SIGBUS,	SIGFPE,	 SIGILL,  SIGSEGV };
	struct sigaction action = { .sa_handler = close_and_die, .sa_flags = SA_RESETHAND };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &action, NULL);
}

/* A server often lacks the entry of a new terminal, and those all imitate xterm. */
static _Noreturn void refuse_unknown_terminal(void)
{
	static const char *const usual[] = { "xterm-256color", "xterm", "vt100" };
	int error;

	for (size_t i = 0; i < ARRAY_SIZE(usual); i++)
		if (setupterm(usual[i], STDOUT_FILENO, &error) == OK)
			fail("this host's terminfo lacks '%s'; run 'TERM=%s iolat watch'",
			     getenv("TERM") ?: "", usual[i]);
	refuse("terminfo, which is in the package ncurses-base");
}

void screen_open(void)
{
	if (!newterm(NULL, stdout, stdin))
		refuse_unknown_terminal();
	atexit(screen_close);
	if (!tigetstr("cup")) {
		screen_close();
		refuse("a terminal that can move its cursor");
	}
	catch_deadly_signals();
	cbreak();
	noecho();
	nonl();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	if (has_colors() && !*(getenv("NO_COLOR") ?: "")) {
		start_color();
		use_default_colors();
		init_pair(COLOR_YELLOW, COLOR_YELLOW, -1);
		init_pair(COLOR_RED, COLOR_RED, -1);
	}
}

int screen_key(uint64_t due_ns)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };

	for (uint64_t now_ns = monotonic_ns();; now_ns = monotonic_ns()) {
		struct timespec left = timespec_of(due_ns - now_ns);
		int key = getch();

		if (key != ERR || now_ns >= due_ns)
			return key;
		/* A terminal that is gone sends no SIGHUP to a process outside its session. */
		if (ppoll(&input, 1, &left, NULL) > 0 && input.revents & ~POLLIN)
			raise(SIGHUP);
	}
}

const char *skip_columns(const char *text, int count)
{
	wchar_t c;

	for (int size; count > 0 && (size = mbtowc(&c, text, MB_CUR_MAX)) > 0; text += size)
		count -= wcwidth(c);
	return text;
}

void screen_line(int y, attr_t look, const char *format, ...)
{
	__autofree char *raw = FORMATTED(format), *text = text_printable(raw);
	bool fits = (int)text_width(text) <= COLS;

	if (move(y, 0) == ERR)
		return;
	attrset(look);
	hline(' ', COLS);
	addnstr(text, fits ? -1 : (int)(skip_columns(text, COLS - 1) - text));
	if (!fits)
		mvaddch(y, COLS - 1, '>');
}
