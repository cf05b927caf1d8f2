// SPDX-License-Identifier: GPL-2.0
// Formatting text and building elements. Names enter the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const sumOf = (list, valueOf) => list.reduce((sum, item) => sum + valueOf(item), 0);
const lengthOf = ({ start, end }) => end - start;
const middleOf = ({ start, end }) => (start + end) / 2;
const clamp = (value, least, most) => Math.max(Math.min(value, most), least);

// Children may be in lists, and those that are false, empty or 0 are left out.
function fill(node, attributes, ...children) {
	for (const [name, value] of Object.entries(attributes))
		node.setAttribute(name, value);
	node.replaceChildren(...children.flat(Infinity).filter(Boolean));
	return node;
}

const element = (name, ...rest) => fill(document.createElement(name), ...rest);
const shape = (name, ...rest) => fill(document.createElementNS("http://www.w3.org/2000/svg", name), ...rest);
const show = (id, ...children) => fill(byId(id), {}, children);

// An element of the page that has nothing to say is hidden.
function showIfAny(id, ...children) {
	byId(id).hidden = !show(id, children).hasChildNodes();
}

// The attributes of a mark, which page.css paints in the colour of that name.
const marked = (name, style = "") => ({ class: name, style: `--own: var(--${name}); ${style}` });
const rect = (name, place) => shape("rect", { ...marked(name), ...place });
const stroked = (name) => ({ style: `fill: none; stroke: var(--${name})` });
const line = (name, d) => shape("path", { ...stroked(name), d });
const label = (text, x, y, anchor = "middle", name = "faint") => shape("text", { x, y, "text-anchor": anchor, style: `fill: var(--${name})` }, text);
const tag = (name) => element("b", { ...marked(name), class: "tag" }, name.toUpperCase());
const swatch = (name) => element("b", { ...marked(name), class: "key" });
// A table's cell that has a figure, with its baseline beneath.
const against = (texts) => element("div", { class: "against" }, texts.map((text) => element("div", {}, text)));
const joined = (parts, joint) => parts.filter(Boolean).join(joint);

// The first row has the titles. A cell that is false is left out, as its column is.
function tableRows(rows, textColumns = []) {
	return rows.map((row, n) => element("tr", {}, row.filter((value) => value !== false).map((value, i) =>
		element(n ? "td" : "th", textColumns.includes(i) ? { class: "text" } : {}, value))));
}

function formatLatency(ns) {
	if (ns === null)
		return "–";
	const rounded = Number(ns.toPrecision(3));
	const [scale, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]]
		.find(([size]) => rounded >= size || size === 1);
	return `${rounded / scale}\u00a0${unit}`;
}

const formatCount = (count) => Math.round(count).toLocaleString("en");
const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
const formatRate = (rate) => rate < 100 ? String(Number(rate.toPrecision(2))) : formatCount(rate);
const formatShare = (share) => share === null ? "unknown" : `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;

function formatBytes(bytes) {
	const power = [0, 1, 2, 3].find((each) => bytes < 999.5 * 1024 ** each) ?? 4;
	return `${Number((bytes / 1024 ** power).toPrecision(3))}\u00a0${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

// Times of under a microsecond are mostly the cost of reading the clock.
function formatChange(before, after) {
	if (!before || after === null || Math.max(before, after) < 1000)
		return "–";
	const percent = Math.round(100 * (after / before - 1));
	return percent >= 200 ? `${(after / before).toFixed(percent < 900 ? 1 : 0)}×` : `${percent > 0 ? "+" : ""}${percent}%`;
}

// What people call a cgroup, given an object that has its "namespace", "pod" and "container".
const formatCgroup = (path, { namespace, pod, container }) =>
	path?.startsWith("/") && joined([namespace, pod, container], "/") || path;
const formatMessage = ({ text, count }) => count > 1 ? `${text} (and ${formatCount(count - 1)} more like it)` : text;

function formatNames(names, most = 4) {
	const shown = names.length > most ? [...names.slice(0, most - 1), `${names.length - most + 1} more`] : names;
	return new Intl.ListFormat("en-GB").format(shown);
}

function formatSpan(ms) {
	const seconds = Math.round(ms / 1000), minutes = Math.round(seconds / 60);
	if (ms < 9950)
		return formatLatency(Number(ms.toPrecision(2)) * 1e6);
	if (seconds < 120)
		return `${seconds} s`;
	if (minutes < 120)
		return `${minutes} min`;
	return minutes < 2880 ? `${Math.round(minutes / 6) / 10} h` : `${Math.round(minutes / 144) / 10} days`;
}

// The densest round values of which no more than the given number fit.
function latencyTicks(low, high, most) {
	const choices = [[10, [1, 2, 5]], [10, [1, 3]], [10, [1]], [100, [1]], [1000, [1]]].map(([base, multiples]) =>
		Array.from({ length: 12 }, (_, power) => multiples.map((multiple) => multiple * base ** power))
			.flat().filter((ns) => ns >= low && ns <= high));
	return choices.find((ticks) => ticks.length <= most) ?? choices.at(-1);
}

const titleOfProcess = (comm, role) => role ? `${comm}: ${role}` : comm;
