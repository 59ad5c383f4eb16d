// What is still held at exit is what the profile shows.
function makeRows(count) {
  const rows = [];
  for (let i = 0; i < count; i++) {
    rows.push({ index: i, square: i * i });
  }
  return rows;
}

function makeTree(depth) {
  return depth ? { left: makeTree(depth - 1), right: makeTree(depth - 1) } : null;
}

globalThis.kept = [makeRows(100000), makeTree(15)];
