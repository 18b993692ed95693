// @ts-check
import { describe, exported } from "./vendor/sdk/js/glassbox.js";
import * as picks from "./vendor/sdk/js/picks.js";
import { Kind } from "./vendor/sdk/js/vocabulary.js";

export const plugin = describe({
  name: "my-plugin",
  version: "0.1.0",
  description: "MY_DESCRIPTION",
});

export const filter = exported({
  select(/** @type {picks.Request} */ _request, /** @type {picks.Item[]} */ items) {
    return items.flatMap((item, index) => {
      if (item.kind === Kind.LOG && item.text.includes("/healthz")) return [];
      return [picks.lines(index, item.text, (line) => !/node_modules|site-packages/.test(line))];
    });
  },
});
