// SPDX-License-Identifier: GPL-2.0
import { readFileSync, readdirSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

// The page's scripts share one scope, so each may use what another declares at its top level.
const FOLDER = "tool/analyze/page";
const scripts = readdirSync(FOLDER).filter((name) => name.endsWith(".js"))
	.map((name) => ({ path: `${FOLDER}/${name}`, text: readFileSync(`${FOLDER}/${name}`, "utf8") }));
const namesIn = ({ text }) => [...text.matchAll(/^(?:const|let|function) (\w+)/gm)].map(([, name]) => name);

// A name is unused if no script uses it.
function configOf(script) {
	const others = scripts.filter((other) => other !== script);
	const exported = namesIn(script).filter((name) => others.some(({ text }) => new RegExp(`\\b${name}\\b`).test(text)));
	return {
		files: [script.path],
		languageOptions: { globals: Object.fromEntries(others.flatMap(namesIn).map((name) => [name, "readonly"])) },
		rules: { "no-unused-vars": ["error", { varsIgnorePattern: `^(${exported.join("|")})$` }] },
	};
}

export default [
	js.configs.recommended,
	...scripts.map(configOf),
	{
		languageOptions: { sourceType: "script", globals: globals.browser, parserOptions: { ecmaFeatures: { impliedStrict: true } } },
		rules: {
			eqeqeq: "error",
			"prefer-const": "error",
			"no-shadow": "error",
			// Names come from users, so nothing is ever parsed as markup.
			"no-restricted-properties": ["error", { property: "innerHTML" }, { property: "outerHTML" },
				{ property: "insertAdjacentHTML" }],
		},
	},
];
