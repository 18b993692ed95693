// @ts-check
// Waits for a database driver to be loaded.

const DRIVER = /\/(?:(pg)\/lib\/query|(mysql2)\/lib\/commands\/command|better-(sqlite3)\/lib\/methods\/wrappers)\.js$/;

// It must see the server begin to listen, which may come before its driver is loaded.
require("../../../lib/runner/hooks/servers.cjs");
require("../../../lib/runner/hooks/modules.cjs").whenLoaded(DRIVER, ({ exports }, match) =>
  require("./drivers.cjs")[/** @type {"pg"} */ (match.slice(1).find(Boolean))](exports),
);
