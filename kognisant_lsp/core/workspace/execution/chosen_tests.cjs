// Has Node's test runner, Mocha, Jest, Vitest, Jasmine or AVA run only some tests, however the project's scripts start it.
const { readFileSync } = require("node:fs");
const { join } = require("node:path");

const { pattern, wildcards, files } = JSON.parse(readFileSync(join(__dirname, "job.json"), "utf8"));
const script = (process.argv[1] ?? "").replaceAll("\\", "/");

if (process.env.NODE_TEST_CONTEXT) {
  // Node's runner starts one process for each file.
  if (files.length > 0 && !files.some((file) => script.endsWith(file))) process.exit(0);
} else if (pattern && process.execArgv.includes("--test")) {
  process.execArgv.push(`--test-name-pattern=${pattern}`);
} else if (pattern && !process.send) {
  const flags = {
    mocha: [`--grep=${pattern}`],
    jest: [`--testNamePattern=${pattern}`],
    vitest: [`--testNamePattern=${pattern}`],
    jasmine: [`--filter=${pattern}`],
    ava: wildcards.map((each) => `--match=${each}`),
  }[/\/(mocha|jest|vitest|jasmine|ava)(?:\/entrypoints\/cli)?(?:\.[cm]?js)?$/.exec(script)?.[1]];
  const isChosen = process.argv.some((each) => /^(-[gftm]$|--f?grep|--testNamePattern|--filter|--match)/.test(each));
  if (flags && !isChosen) process.argv.push(...flags);
}

// A runner ends its workers with a signal, and Node writes its coverage only on a proper exit.
if (process.env.NODE_V8_COVERAGE && process.send) process.once("SIGTERM", () => process.exit());
