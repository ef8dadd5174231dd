const { patterns, edges, residualNode, end, rest } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const rows = all("[data-pattern]");
const root = residualNode + 1;

// A node, and all the nodes and edges under it.
function parseGraph(node) {
  const below = edges.filter(([parent]) => parent === node);
  return [byId(`n${node}`), ...below.flatMap(([, child]) => [byId(`e${node}_${child}`), ...parseGraph(child)])];
}

const parts = patterns.map(({ node }) => [byId(`n${root}`), byId(`e${root}_${node}`), ...parseGraph(node)]);

function light(index) {
  all(".lit").forEach((element) => element.classList.remove("lit"));
  const on = index !== null && !rows[index].hidden;
  document.body.classList.toggle("focused", on);
  if (!on) return;
  const players = patterns[index].players.flatMap((player) => all(`[data-player="${player}"]`));
  [rows[index], ...parts[index], ...players].forEach((element) => element.classList.add("lit"));
}

function show(count) {
  const kept = new Set(parts.slice(0, count).flat());
  parts.flat().forEach((element) => element.classList.toggle("off", !kept.has(element) && element.id !== `n${root}`));
  rows.forEach((row, index) => (row.hidden = index >= count));
  const { from, text, up, fidelity } = rest[count];
  const bar = byId("rest").querySelector(".bar");
  Object.assign(bar.style, { left: `${Math.min(from, end)}%`, width: `${Math.abs(end - from)}%` });
  bar.classList.toggle("up", up);
  byId("rest").querySelector(".number").textContent = text;
  all(`#n${residualNode} text`).at(-1).textContent = text;
  byId("shown").textContent = `${count} of ${patterns.length}, with fidelity ${fidelity}`;
}

patterns.forEach(({ node }, index) => {
  byId(`n${node}`).classList.add("pattern");
  byId(`n${node}`).setAttribute("tabindex", "0");
  for (const element of [rows[index], byId(`n${node}`)]) {
    for (const event of ["mouseenter", "focus"]) element.addEventListener(event, () => light(index));
    for (const event of ["mouseleave", "blur"]) element.addEventListener(event, () => light(null));
  }
});
byId("count").addEventListener("input", (event) => show(event.target.valueAsNumber));
show(byId("count").valueAsNumber);

// In a notebook, the frame takes the page's height.
if (window.frameElement) {
  const fit = () => (window.frameElement.style.height = `${document.documentElement.offsetHeight + 4}px`);
  new ResizeObserver(fit).observe(document.documentElement);
}
