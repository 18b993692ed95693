// @ts-check
// Turns Mocha's watch mode off, and waits for its main module, which Hardhat, WebdriverIO and others load too.

if (/\/_?mocha(?:\.js)?$/.test(process.argv[1] ?? "")) {
  process.argv = process.argv.filter((argument) => argument !== "--watch" && argument !== "-w");
}

require("../../../lib/runner/hooks/modules.cjs").whenLoaded(/\/mocha\/lib\/mocha\.c?js$/, ({ exports }) =>
  require("./main.cjs").install(exports),
);
