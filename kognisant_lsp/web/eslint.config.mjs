// The page is held to the extension's rules, with the packages that are installed for that.
import extension from "../../editors/vscode/eslint.config.mjs";

// TypeScript knows the browser's names, and reports any other.
export default [...extension, { rules: { "no-undef": "off" } }];
