// What the host offers; wit/plugin.wit explains each function. A failure is thrown, with the error as its `payload`.

declare module "glassbox:plugin/host@0.1.0" {
  export function log(level: number, message: string): void;
  export function countTokens(texts: string[]): Uint32Array;
  export function readAsset(name: string, offset: bigint, length: number): Uint8Array;
}

declare module "glassbox:plugin/files@0.1.0" {
  export function find(root: "run" | "project", glob: string): { path: string; size: bigint }[];
  export function read(root: "run" | "project", path: string, offset: bigint, length: number): Uint8Array;
}

declare module "glassbox:plugin/endpoint@0.1.0" {
  type Response = { status: number; body: Uint8Array; attrs: [string, string][] };
  export function post(contentType: string, body: Uint8Array): Response;
}

declare module "glassbox:plugin/kb@0.1.0" {
  type Hit = { id: string; score: number };
  export function tokenize(text: string): string[];
  export function search(terms: string[], limit: number): Hit[];
  export function termStatistics(terms: string[]): { entries: bigint; meanTerms: number; containing: BigUint64Array };
  export function nearest(vector: Float32Array, limit: number): Hit[];
  export function fetch(ids: string[]): { id: string; created: bigint; fields: [string, string][] }[];
}
