// @ts-check
// Shares the budget evenly among the leading items, and cuts each in the middle: a long text tends to
// say what happened at its start, and why at its end. Use it with `--without budget`.
import { countTokens } from "glassbox:plugin/host@0.1.0";
import { describe, exported } from "./vendor/sdk/js/glassbox.js";
import * as picks from "./vendor/sdk/js/picks.js";

// Less than this says nothing, so later items are dropped instead.
const LEAST_SHARE = 40;
// For the host's mark at the cut.
const MARK_TOKENS = 12;

let tailShare = 0.6;

export const plugin = describe(
  {
    name: "both-ends",
    version: "0.1.0",
    description: "Shares the budget evenly, and keeps the start and the end of each text",
    configSchema: JSON.stringify({
      type: "object",
      properties: { "tail-share": { type: "number", minimum: 0, maximum: 1 } },
      additionalProperties: false,
    }),
    attrs: [["order", "58"]],
  },
  (settings) => (tailShare = settings["tail-share"] ?? tailShare),
);

export const filter = exported({
  select(/** @type {picks.Request} */ request, /** @type {picks.Item[]} */ items) {
    const costs = [];
    let room = request.tokenBudget;
    let promised = 0;
    for (const { text, overhead } of items) {
      const [cost] = countTokens([text]);
      promised += Math.min(cost, LEAST_SHARE);
      if (promised + overhead > room) break;
      room -= overhead;
      costs.push(cost);
    }
    const share = evenShare(costs, room);
    return costs.map((cost, index) => (cost <= share ? picks.whole(index) : ends(index, items[index].text, cost, share)));
  },
});

/** The most that one item may cost, when the cheap ones leave what they do not need to the rest. */
function evenShare(/** @type {number[]} */ costs, /** @type {number} */ room) {
  let left = costs.length;
  for (const cost of costs.toSorted((a, b) => a - b)) {
    if (cost > room / left) return Math.floor(room / left);
    room -= cost;
    left -= 1;
  }
  return Infinity;
}

/**
 * @param {number} index
 * @param {string} text
 * @param {number} cost
 * @param {number} share
 */
function ends(index, text, cost, share) {
  // Tokens are not spread evenly over a text, so the first guess may be too long.
  for (let length = (text.length * (share - MARK_TOKENS)) / cost; ; length *= 0.85) {
    const headEnd = Math.floor(length * (1 - tailShare));
    const tailStart = text.length - Math.floor(length * tailShare);
    // Whole lines, unless that leaves none.
    const head = text.lastIndexOf("\n", headEnd) + 1 || headEnd;
    const tail = Math.max(head, text.slice(0, -1).indexOf("\n", tailStart) + 1 || tailStart);
    const [tokens] = countTokens([(text.slice(0, head) + text.slice(tail)).toWellFormed()]);
    if (tokens + MARK_TOKENS <= share || length < 1) {
      return picks.cut(index, text, [
        [0, head],
        [tail, text.length],
      ]);
    }
  }
}
