// Draw a scene, and move between its boxes by keyboard. Names are only ever set as text.

const ARROWS = { ArrowLeft: ["x", -1], ArrowRight: ["x", 1], ArrowUp: ["y", -1], ArrowDown: ["y", 1] };
let drawnBoxes = [];

function shape(parent, tag, attributes = {}, text = "") {
  const made = parent.appendChild(document.createElementNS(canvas.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) if (value != null) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

function drawLink(layout, { from, to, enters, count }) {
  const edge = layout.edge(`${from}`, `${to}`);
  const group = shape(layer, "g", { class: enters ? "edge enters" : "edge" });
  const d = curve(layout.node(`${from}`), layout.node(`${to}`), edge, layout);
  shape(group, "path", { d, "stroke-width": 1.1 + Math.log10(count) / 2 });
  if (edge.text) shape(group, "text", { x: edge.x, y: edge.y + 4 }, edge.text);
  return group;
}

function drawBox({ x, y, width, height, lines: [name, ...details] }, box, isFocus) {
  const isIdle = box.members.every(isStopped);
  const classes = [isFocus && "focus", !box.declared && "undeclared", isIdle && "stopped"];
  const group = shape(layer, "g", {
    class: ["box", ...classes].filter(Boolean).join(" "),
    transform: `translate(${x - width / 2} ${y - height / 2})`,
    role: "button",
    "data-kind": box.kind,
    "data-change": box.change,
  });
  shape(group, "title", {}, `${box.name}\n${box.title}`);
  if (box.id) shape(group, "rect", { x: 4, y: 4, width, height, rx: 7 });
  shape(group, "rect", { width, height, rx: 7 });
  shape(group, "circle", { cx: 12, cy: 14, r: 4 });
  shape(group, "text", { x: BOX.indent, y: 18, class: "name" }, name);
  details.forEach((text, index) => {
    shape(group, "text", { x: BOX.indent, y: 34 + index * BOX.line, class: "detail" }, text);
  });
  return group;
}

function draw(scenes, focus, open) {
  layer.replaceChildren();
  drawnBoxes = [];
  if (!graph.nodes.length) return;
  const layout = bestLayout(scenes);
  const links = layout.scene.links.map((link) => ({ ...link, group: drawLink(layout, link) }));
  drawnBoxes = layout.scene.boxes.map((box, index) => {
    const place = layout.node(`${index}`);
    const group = drawBox(place, box, box.members[0] === focus);
    const own = links.filter(({ from, to }) => from === index || to === index).map((link) => link.group);
    const drawn = { ...box, place, flow: layout.flow, group, parts: [group, ...own] };
    group.addEventListener("pointerenter", () => highlight(drawn));
    group.addEventListener("pointerleave", () => highlight(null));
    group.addEventListener("click", () => open(box));
    group.addEventListener("keydown", (event) => onBoxKey(event, drawn, open));
    return drawn;
  });
  const first = drawnBoxes.reduce((a, b) => (isEarlier(b.place, a.place, layout.flow) ? b : a));
  const start = boxOf(focus) ?? first;
  makeTabStop(start);
  frame(layout.graph(), start.place);
}

const isEarlier = (a, b, { axis }) => (a[axis] - b[axis] || a.x + a.y - b.x - b.y) < 0;
const boxOf = (node) => drawnBoxes.find((box) => box.members.includes(node));

// The drawing is one stop for Tab, however many boxes it has.
function makeTabStop(chosen) {
  for (const box of drawnBoxes) box.group.setAttribute("tabindex", box === chosen ? 0 : -1);
}

function highlight(box) {
  for (const shown of layer.querySelectorAll(".lit")) shown.classList.remove("lit");
  for (const shown of box?.parts ?? []) shown.classList.add("lit");
}

function follow(box) {
  highlight(box);
  if (box) reveal(box.place);
}

// Along the flow, the nearest box of the next rank. Across it, the next box of this rank.
function neighbour({ place: from, flow }, [axis, sign]) {
  const ahead = ({ place }) => (place[axis] - from[axis]) * sign;
  const distance = ({ place }) => Math.hypot(place.x - from.x, place.y - from.y);
  const isReached = ({ place }) => axis === flow.axis || place[flow.axis] === from[flow.axis];
  const candidates = drawnBoxes.filter((box) => ahead(box) > 0 && isReached(box));
  return candidates.sort((a, b) => ahead(a) - ahead(b) || distance(a) - distance(b))[0];
}

function onBoxKey(event, box, open) {
  if (hasModifier(event)) return;
  if (event.key in ARROWS) neighbour(box, ARROWS[event.key])?.group.focus();
  else if (event.key === "Enter" || event.key === " ") open(box);
  else return;
  event.preventDefault();
}

// Listening on the document, since a focus listener would make the drawing itself a stop for Tab.
document.addEventListener("focusin", ({ target }) => {
  const box = drawnBoxes.find(({ group }) => group === target);
  if (!box) return;
  makeTabStop(box);
  if (!drag) follow(box);
});
document.addEventListener("focusout", () => highlight(null));
