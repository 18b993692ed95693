// Words a value of a page as the hooks in Node do. Strings come whole, so that the host can find secrets in them.
// oxlint-disable-next-line no-unused-vars -- the recorder calls it in the page
function describe(value, depth = 0) {
  const list = (all, word) => {
    const shown = depth < 2 ? all.slice(0, 6) : [];
    return [...shown.map(word), ...(all.length > shown.length ? ["…"] : [])].join(", ");
  };
  const inner = (one) => describe(one, depth + 1);
  if (typeof value === "string") return JSON.stringify(value.length > 4000 ? `${value.slice(0, 4000)}…` : value);
  if (typeof value === "function") return `[function ${value.name}]`;
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return `[${list(value, inner)}]`;
  const name = value.constructor?.name ?? "Object";
  if (value instanceof Map || value instanceof Set) return `${name}{${list([...value], inner)}}`;
  if (value instanceof Error) return `${name}(${inner(value.message)})`;
  if (value instanceof Date || value instanceof URL) return `${name}(${value.toJSON()})`;
  if (value.nodeType === 1) return `<${value.localName}${value.id && `#${value.id}`}>`;
  const entries = list(Object.keys(value), (key) => `${key}: ${inner(value[key])}`);
  return name === "Object" ? `{${entries}}` : `${name}{${entries}}`;
}
