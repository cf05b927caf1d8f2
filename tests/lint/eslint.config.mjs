// SPDX-License-Identifier: GPL-2.0
import js from "@eslint/js";
import globals from "globals";

export default [
	js.configs.recommended,
	{
		languageOptions: { sourceType: "script", globals: globals.browser },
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
