// @ts-check
// Reports the variables that a process has loaded or set, so that the host masks the secrets among them.
"use strict";

const { open } = require("../../journal/hooks/journal.cjs");

/** Wider than the host's rules, which decide. */
const SECRET_NAME = /pass|[_-]pw|secret|token|key|auth|cred|cookie|sig|srf/i;
/** A URL, a DSN or JSON may hold a secret under any name. */
const STRUCTURED_VALUE = /:\/\/|@tcp\(|pass|pwd|secret|token|key|bearer /i;
const MOST_REPORTED = 2000;

const journal = open("variables");
/** @type {Set<string>} */
const reported = new Set();

/** @param {Record<string, unknown>} [variables] */
function report(variables = process.env) {
  try {
    const fresh = Object.entries(variables)
      .filter(([name, value]) => SECRET_NAME.test(name) || STRUCTURED_VALUE.test(`${value}`))
      .map(([name, value]) => `${name}=${value}`)
      .filter((variable) => !reported.has(variable) && reported.size < MOST_REPORTED && reported.add(variable));
    if (fresh.length > 0) journal.variables(fresh);
  } catch {
    // A test may have replaced `process.env` with anything.
  }
}

module.exports = { report };
