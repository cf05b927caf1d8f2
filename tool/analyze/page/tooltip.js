// SPDX-License-Identifier: GPL-2.0
// The one tooltip, which a mouse, a finger and the keyboard all bring up.

// The element whose pointer brought up the tooltip, or null if a key did.
let pointedAt = null;

// The place is in the window's coordinates. The tooltip stays in the window, and scrolls with the page.
function showTooltip({ clientX, clientY, currentTarget = null }, lines) {
	const tooltip = byId("tooltip"), { clientWidth, clientHeight } = document.documentElement;
	const place = (at, size, room) => Math.max(0, at + 16 + size < room ? at + 16 : at - 16 - size);
	pointedAt = currentTarget;
	tooltip.textContent = lines.join("\n");
	tooltip.hidden = false;
	tooltip.style.left = "0";
	tooltip.style.top = `${scrollY + place(clientY, tooltip.offsetHeight, clientHeight)}px`;
	tooltip.style.left = `${scrollX + place(clientX, tooltip.offsetWidth, clientWidth)}px`;
}

// This also hides the marks of what the tooltip described.
function hideTooltip() {
	byId("tooltip").hidden = byId("moment").hidden = true;
	show("pointed");
}

// A finger leaves as soon as it is lifted, so its tooltip stays until the next touch.
function followPointer(node, describe) {
	node.onpointerdown = node.onpointermove = (event) => {
		const lines = describe(event);
		if (lines)
			showTooltip(event, lines);
		else
			hideTooltip();
	};
	node.onpointerleave = (event) => {
		if (pointedAt === node && event.pointerType !== "touch")
			hideTooltip();
	};
}

// The keys that move along the time, for a function that takes a number of steps and the event.
function stepKeys(move) {
	const steps = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };
	return Object.fromEntries(Object.entries(steps).map(([name, count]) => [name, (event) => move(count, event)]));
}

// "reveal" brings up the tooltip of the keyboard's place, unless the key has taken the focus elsewhere.
function followKeys(node, actions, reveal, prepare) {
	node.onkeydown = (event) => {
		const action = actions[event.key] ?? actions[event.key.toLowerCase()];
		if (!action || event.ctrlKey || event.altKey || event.metaKey)
			return;
		event.preventDefault();
		prepare?.();
		action(event);
		if (document.activeElement === node)
			reveal();
	};
	node.onfocus = () => node.matches(":focus-visible") && reveal();
	node.onblur = () => pointedAt || hideTooltip();
}

addEventListener("pointerdown", hideTooltip, { capture: true });
