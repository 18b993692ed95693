// @ts-check
// Gets the output of a server from the process that starts it, and else from within the server.

const { isMainThread } = require("node:worker_threads");

if (isMainThread) {
  require("./children.cjs");
  require("./own-output.cjs").watchProcess();
} else if (process.argv[1]?.includes("/thread-stream/")) {
  require("./own-output.cjs").watchLoggerThread();
}
