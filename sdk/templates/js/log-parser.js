// @ts-check
import { Level, describe } from "./vendor/sdk/js/glassbox.js";
import { lineParser } from "./vendor/sdk/js/lines.js";

export const plugin = describe({
  name: "my-plugin",
  version: "0.1.0",
  description: "MY_DESCRIPTION",
});

// 2026-03-01T12:00:00Z|E|req-7|payment failed
export const logs = lineParser((line) => {
  const match = /^(\d{4}-[^|]+)\|([^|]*)\|([^|]*)\|(.*)/s.exec(line);
  if (!match) return undefined;
  const [, time, letter, correlation, message] = match;
  const level = letter === "E" ? Level.ERROR : letter === "W" ? Level.WARN : Level.INFO;
  return { time: Date.parse(time), level, correlation, message };
});
