// @ts-check
// Runs inside a page, and only reads it.
/* exported whatCovers */

/**
 * Says what lies over the element that fills an area of the viewport.
 * @param {Document} page
 * @param {number[]} area left, top, width and height
 * @returns {string | undefined}
 */
// oxlint-disable-next-line no-unused-vars -- the recorder appends the call
function whatCovers(page, [left, top, width, height]) {
  const elements = descendants(page);
  /** @param {DOMRect} box */
  const fits = (box) => Math.abs(box.left - left) + Math.abs(box.width - width) + Math.abs(box.height - height) < 3;
  // The test's retries scroll, so the element may have moved up or down since it was measured.
  const candidates = elements.flatMap((element) => {
    const box = [...element.getClientRects()].find(fits);
    const isControl = element.matches("a, button, input, select, textarea, label, summary, [role], [onclick]");
    return box ? [{ element, box, distance: Math.abs(box.top - top) + (isControl ? 0 : 0.5) }] : [];
  });
  const [target] = candidates.sort((a, b) => a.distance - b.distance);
  if (!target) return inFrames(elements, [left, top, width, height]);

  const hit = elementAt(page, target.box.left + width / 2, target.box.top + height / 2);
  if (!hit || ancestry(hit).includes(target.element)) return undefined;
  if (getComputedStyle(target.element).pointerEvents === "none") {
    return `${describe(target.element)} has pointer-events: none, so ${startTag(hit)} gets the click`;
  }
  // The overlay is the positioned box around what was hit, short of anything that also holds the target.
  const around = ancestry(hit).filter((element) => !ancestry(target.element).includes(element));
  const cover = around.findLast((element) => getComputedStyle(element).position !== "static") ?? hit;
  const text = textOf(cover);
  return `${startTag(cover)} covers ${describe(target.element)}${text ? `; it reads "${text}"` : ""}`;
}

/**
 * @param {Element[]} elements
 * @param {number[]} area
 */
function inFrames(elements, [left, top, width, height]) {
  for (const frame of elements) {
    const inner = /** @type {HTMLIFrameElement} */ (frame).contentDocument;
    if (!inner) continue;
    const box = frame.getBoundingClientRect();
    const found = whatCovers(inner, [
      left - box.left - frame.clientLeft,
      top - box.top - frame.clientTop,
      width,
      height,
    ]);
    if (found) return found;
  }
  return undefined;
}

/**
 * @param {Document | ShadowRoot} root
 * @returns {Element[]}
 */
function descendants(root) {
  return [...root.querySelectorAll("*")].flatMap((each) =>
    each.shadowRoot ? [each, ...descendants(each.shadowRoot)] : each,
  );
}

/**
 * @param {Document | ShadowRoot} root
 * @param {number} x
 * @param {number} y
 * @returns {Element | null}
 */
function elementAt(root, x, y) {
  const hit = root.elementFromPoint(x, y);
  return hit?.shadowRoot && hit.shadowRoot !== root ? (elementAt(hit.shadowRoot, x, y) ?? hit) : hit;
}

/**
 * The element, then those around it as it is rendered.
 * @param {Element} element
 * @returns {Element[]}
 */
function ancestry(element) {
  const parent = element.assignedSlot ?? element.parentElement ?? /** @type {ShadowRoot} */ (element.parentNode)?.host;
  return parent ? [element, ...ancestry(parent)] : [element];
}

/** @param {Element} element */
function startTag(element) {
  const names = ["id", "class", "role", "name", "type", "aria-label", "data-testid"].filter((name) =>
    element.hasAttribute(name),
  );
  return `<${element.localName}${names.map((name) => ` ${name}="${element.getAttribute(name)?.slice(0, 60)}"`).join("")}>`;
}

/** @param {Element} element */
function textOf(element) {
  const { innerText = "" } = /** @type {HTMLElement} */ (element);
  const text = innerText.replace(/\s+/g, " ").trim();
  return text.length > 80 ? `${text.slice(0, 80)}…` : text;
}

/** @param {Element} element */
function describe(element) {
  const text = textOf(element);
  return text ? `${startTag(element)}${text}</${element.localName}>` : startTag(element);
}
