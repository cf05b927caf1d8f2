// SPDX-License-Identifier: GPL-2.0
// The form in which a range is typed.

// How far a time lies outside the report, beyond what rounding explains.
const distanceOf = (ms) => Math.max(whole.start - ms - 500, ms - whole.end - 500, 0);

// A time without a date is on the day that is nearest to the report, or the first such after "earliest".
// Returns NaN for a text that is no time.
function parseTime(text, earliest = -Infinity) {
	const [, date, hour, rest] = /^\s*(?:(\d{4}-\d\d-\d\d)[ T]+)?(\d\d?)(:\d\d(?::\d\d(?:\.\d{1,3})?)?)\s*$/.exec(text) ?? [];
	const ms = Date.parse(`${date ?? formatDate(whole.start)}T${hour?.padStart(2, "0")}${rest}Z`) - 1000 * report.utcOffset;
	const days = Array.from({ length: Math.ceil((whole.end - whole.start) / DAY) + 3 }, (_, i) => ms + (i - 1) * DAY);
	const [nearest] = days.sort((x, y) => distanceOf(x) - distanceOf(y) || (y > earliest) - (x > earliest));
	return date ? ms : nearest;
}

function typedRange() {
	const start = parseTime(byId("from").value);
	return { start, end: Number.isNaN(start) ? NaN : parseTime(byId("to").value, start) };
}

function faultOf(range) {
	if (Number.isNaN(range.end))
		return `Type each time as ${formatTime(whole.start, { date: false })} or as ${formatTime(whole.start, { date: true })}.`;
	if (range.end <= range.start)
		return "The range must end after it begins.";
	return clip(range) ? "" : `This page has only ${formatDated(whole)}.`;
}

function offerRange(range) {
	const unit = unitOf(range);
	byId("from").value = formatTime(range.start, { unit });
	byId("to").value = formatTime(range.end, { unit });
	show("typed-fault");
}

function setUpTyping() {
	byId("typed").onsubmit = (event) => {
		const range = typedRange();
		event.preventDefault();
		show("typed-fault", faultOf(range));
		if (!faultOf(range))
			update({ [event.submitter.value]: clip(range) });
	};
}
