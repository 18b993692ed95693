// @ts-check
import { search, tokenize } from "glassbox:plugin/kb@0.1.0";
import { describe, exported } from "./vendor/sdk/js/glassbox.js";

export const plugin = describe({
  name: "my-plugin",
  version: "0.1.0",
  description: "MY_DESCRIPTION",
  wants: ["kb"],
});

export const retrieval = exported({
  retrieve(/** @type {{ text: string, limit: number }} */ query) {
    const hits = search(tokenize(query.text), query.limit);
    // BM25 has no upper bound, and a score must lie in 0..1.
    return hits.map(({ id, score }) => ({ id, score: score / (score + 1), attrs: [] }));
  },
});
