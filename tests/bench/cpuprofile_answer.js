// Prints each function name's self and total ms in a cpuprofile, as JSON.
// With a second path, it instead saves the profile's first tenth there.
const fs = require("node:fs");

const [path, tenthPath] = process.argv.slice(2);
const profile = JSON.parse(fs.readFileSync(path, "utf8"));
const parents = new Map();
const nodes = new Map(profile.nodes.map((node) => [node.id, node]));
for (const node of profile.nodes) {
  for (const child of node.children ?? []) parents.set(child, node.id);
}

function saveTenth() {
  // Nodes are most of the file, so it is they that are counted.
  const kept = new Set();
  let count = 0;
  while (kept.size < nodes.size / 10) {
    for (let id = profile.samples[count++]; id && !kept.has(id); id = parents.get(id)) kept.add(id);
  }
  profile.samples.length = profile.timeDeltas.length = count;
  profile.nodes = profile.nodes.filter((node) => kept.has(node.id));
  for (const node of profile.nodes) node.children = node.children?.filter((id) => kept.has(id));
  fs.writeFileSync(tenthPath, JSON.stringify(profile));
}

function printAnswer() {
  let clock = 0;
  const samples = profile.samples.map((id, i) => ({ id, time: (clock += profile.timeDeltas[i]) }));
  samples.sort((a, b) => a.time - b.time);
  const costs = new Map();
  let before = 0;
  for (const { id, time } of samples) {
    const names = [];
    for (let at = id; parents.has(at); at = parents.get(at)) {
      names.push(nodes.get(at).callFrame.functionName || "(anonymous)");
    }
    for (const name of new Set(names)) {
      if (!costs.has(name)) costs.set(name, [0, 0]);
      costs.get(name)[1] += (time - before) / 1000;
    }
    if (names.length) costs.get(names[0])[0] += (time - before) / 1000;
    before = time;
  }
  console.log(JSON.stringify(Object.fromEntries(costs)));
}

if (tenthPath) saveTenth();
else printAnswer();
