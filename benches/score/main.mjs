// Scores a glassbox binary from outside, as a client sees it. README.md has the suites and their data.
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { app } from './app.mjs';
import { bugs } from './bugs.mjs';
import { groups, kb, levels, logdx, reports } from './data.mjs';

const suites = { app, bugs, logdx, levels, groups, reports, kb };
const text = { type: 'string' };
const options = { only: text, backend: { ...text, default: 'named' } };
try {
  const { values, positionals: [name, dir] } = parseArgs({ allowPositionals: true, options });
  if (!Object.hasOwn(suites, name) || !dir) {
    throw new Error(`usage: score ${Object.keys(suites).join('|')} DIR [--only NAME] [--backend named|unnamed|web-server]`);
  }
  const [figure, meaning] = await suites[name](resolve(dir), values.only, values.backend);
  console.log(`${figure.toFixed(3)} ${meaning}`);
} catch (error) {
  console.error(`could not score: ${error.message}`);
  process.exitCode = 2;
}
