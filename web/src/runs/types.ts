import type { List } from '../lib/api';

export type RunStatus = 'RUNNING' | 'OK' | 'FAILED' | 'TIMEOUT' | 'KILLED' | 'UNKNOWN';
export type Outcome = 'passed' | 'failed' | 'skipped' | 'flaky' | 'timed-out' | 'interrupted' | 'errored';
export type Level = 'TRACE' | 'DEBUG' | 'INFO' | 'WARN' | 'ERROR' | 'FATAL';

export interface RunHead {
  id: string;
  command: string;
  isDigest: boolean;
  cwd: string;
  repo: string;
  startedAt: number;
  status: RunStatus;
  exitCode: number;
  durationMs: number;
  reason: string | null;
  tests: Record<'total' | 'passed' | 'failed' | 'skipped' | 'flaky' | 'notRun', number | null> | null;
  listedTests: number;
  headline: string | null;
}

export interface Overview {
  run: RunHead;
  causes: Cause[];
  otherClues: Clue[];
  warnings: string[];
  logs: LogSource[];
  events: number;
  snapshots: number;
}

export interface LogSource {
  name: string;
  parser: string | null;
  isOutput: boolean;
  isBeforeRun: boolean;
  lines: number;
  bytes: number;
  worstLevel: Level | null;
}

export interface Cause {
  headline: string;
  failures: number;
  tests: TestRow[];
  error: Passage[];
  clues: Clue[];
  knownIssues: { id: string; rootCause: string; fix: string; confirmed: boolean }[];
}

export interface Clue {
  entry: Omit<Entry, 'id'> & { id: string | null };
  passages: Passage[];
}

export interface Passage {
  text: string;
  frames: Frame[];
}

export interface Frame {
  function: string | null;
  file: string;
  line: number;
  column: number | null;
  isLibrary: boolean;
  source: { firstLine: number; lines: string[]; hasChanged: boolean } | null;
}

export interface TestRow {
  number: number;
  name: string;
  file: string | null;
  project: string | null;
  outcome: Outcome;
  startedAt: number | null;
  durationMs: number;
  error: string;
  mark: 'newly failing' | 'newly fixed' | 'flaky' | null;
  history: { runId: string; startedAt: number; outcome: Outcome }[];
}

export interface TestDetail {
  test: TestRow;
  phase: string | null;
  error: Passage[];
  output: string;
}

export interface Entry {
  /** An event's number, or `LOG-LINE`. */
  id: string;
  kind: string;
  at: number | null;
  durationMs: number | null;
  level: Level | null;
  text: string;
  hasFailed: boolean;
  test: number | null;
  source: string | null;
  count: number;
  method: string | null;
  status: number | null;
  failure: string | null;
  causedBy: string | null;
}

export interface Timeline extends List<Entry> {
  start: number | null;
  end: number | null;
  omitted: number;
}

export interface Header {
  name: string;
  value: string;
}

export interface Exchange {
  url: string;
  resource: string | null;
  requestHeaders: Header[];
  requestBody: string;
  responseHeaders: Header[];
  responseBody: string;
  bodyMissing: string | null;
  records: Entry[];
  recordsOmitted: number;
}

export interface EntryDetail {
  entry: Entry;
  passages: Passage[];
  raw: string | null;
  exchange: Exchange | null;
  request: Entry | null;
  tie: 'id' | 'path' | 'time' | null;
}

export interface LogLine {
  line: number;
  level: Level | null;
  at: number | null;
  text: string;
  worded: string | null;
}

export interface Snapshot {
  kind: 'screenshot' | 'accessibility-tree' | 'dom';
  id: string;
  test: number | null;
  at: number | null;
  url: string | null;
  missing: string | null;
}

export interface TokenReport {
  summary: string;
  summaryTokens: number;
  raw: {
    part: 'tests' | 'network' | 'console' | 'pages' | 'backend' | 'output';
    bytes: number;
    tokens: number;
    isEstimate: boolean;
  }[];
  filters: { filter: string; received: number; kept: number; cut: number; folded: number; dropped: number }[];
}
