// @ts-check
// Words a value briefly, and runs none of the user's code: it reads only data properties and internal slots, and looks
// into no proxy. `util.inspect` would call getters, traps and custom inspectors.
"use strict";

const { types } = require("node:util");

/** Long enough to hold any secret whole. The host masks it, and then cuts it. */
const MAX_STRING_CHARS = 4000;
const MOST_ENTRIES = 6;
const MOST_DEPTH = 2;
const MOST_PROTOTYPES = 20;

// Taken now, as tests replace them.
const { getOwnPropertyDescriptor, getPrototypeOf, keys } = Object;
const { stringify } = JSON;
const RealDate = Date;
const getter = (/** @type {object} */ owner, /** @type {string} */ name) => getOwnPropertyDescriptor(owner, name)?.get;
/** @type {(method: any, self: unknown) => any} */
const call = (method, self) => Reflect.apply(method, self, []);
const [getTime, toISOString] = [Date.prototype.getTime, Date.prototype.toISOString];
const [mapEntries, setValues] = [Map.prototype.entries, Set.prototype.values];
const [source, href] = [getter(RegExp.prototype, "source"), getter(URL.prototype, "href")];
const byteLength = getter(getPrototypeOf(Uint8Array.prototype), "length");

/** The value of an own data property. @type {(object: any, name: PropertyKey) => any} */
const own = (object, name) => (types.isProxy(object) ? undefined : getOwnPropertyDescriptor(object, name)?.value);

/** @param {any} object */
function classOf(object) {
  for (let [link, step] = [getPrototypeOf(object), 0]; link && step < MOST_PROTOTYPES; step++) {
    if (types.isProxy(link)) break;
    const constructor = own(link, "constructor");
    const name = typeof constructor === "function" && own(constructor, "name");
    if (typeof name === "string" && name) return name;
    link = getPrototypeOf(link);
  }
  return "Object";
}

/** @param {string} text */
function quote(text) {
  const escaped = stringify(text.slice(0, MAX_STRING_CHARS)).slice(1, -1) + (text.length > MAX_STRING_CHARS ? "…" : "");
  return text.includes("'") ? `"${escaped}"` : `'${escaped.replaceAll('\\"', '"')}'`;
}

/** @type {<T>(all: Iterable<T>, depth: number, word: (one: T) => string) => string} */
function list(all, depth, word) {
  const words = [];
  for (const one of all) {
    if (words.length === (depth < MOST_DEPTH ? MOST_ENTRIES : 0)) return [...words, "…"].join(", ");
    words.push(word(one));
  }
  return words.join(", ");
}

/** @type {(object: any, name: string | number, depth: number) => string} */
function property(object, name, depth) {
  const descriptor = getOwnPropertyDescriptor(object, name);
  return descriptor && !("value" in descriptor) ? "[getter]" : describe(descriptor?.value, depth + 1);
}

/** @type {(value: any, depth: number) => string} */
function describeObject(value, depth) {
  if (types.isProxy(value)) return "Proxy";
  if (typeof value === "function") {
    const name = own(value, "name");
    return typeof name === "string" && name ? `[function ${name}]` : "[function]";
  }
  const inner = (/** @type {unknown} */ one) => describe(one, depth + 1);
  const name = classOf(value);
  if (Array.isArray(value) || types.isArgumentsObject(value)) {
    const length = Math.min(+own(value, "length"), MOST_ENTRIES + 1);
    return `[${list(Array(length).keys(), depth, (index) => property(value, index, depth))}]`;
  }
  if (types.isDate(value)) {
    const time = call(getTime, value);
    return `Date(${Number.isNaN(time) ? "invalid" : call(toISOString, new RealDate(time))})`;
  }
  if (types.isNativeError(value)) return `${name}(${inner(own(value, "message") ?? "")})`;
  if (types.isMap(value)) return `Map{${list(call(mapEntries, value), depth, (pair) => pair.map(inner).join(": "))}}`;
  if (types.isSet(value)) return `Set{${list(call(setValues, value), depth, inner)}}`;
  if (types.isRegExp(value)) return `/${call(source, value)}/`;
  if (types.isTypedArray(value)) return `${name}(length ${call(byteLength, value)})`;
  if (types.isPromise(value) || types.isGeneratorObject(value) || types.isModuleNamespaceObject(value)) return name;
  if (getPrototypeOf(value) === URL.prototype) return `URL(${quote(call(href, value))})`;
  if (types.isStringObject(value)) return `String(${quote(call(String.prototype.valueOf, value))})`;
  const entries = list(
    keys(value),
    depth,
    (key) => `${/^[\w$]+$/.test(key) ? key : quote(key)}: ${property(value, key, depth)}`,
  );
  return name === "Object" ? `{${entries}}` : entries ? `${name}{${entries}}` : name;
}

/** @type {(value: unknown, depth?: number) => string} */
function describe(value, depth = 0) {
  try {
    if (typeof value === "string") return quote(value);
    if (typeof value === "bigint") return `${value}n`;
    if (value === null || (typeof value !== "object" && typeof value !== "function")) {
      return Object.is(value, -0) ? "-0" : String(value);
    }
    return describeObject(value, depth);
  } catch {
    return "[unreadable]";
  }
}

module.exports = { describe, own };
