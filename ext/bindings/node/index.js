"use strict";

const path = require("node:path");

function getLoadablePath() {
  return path.join(__dirname, "lib", "profvtab.so");
}

function load(db) {
  if (typeof db?.loadExtension !== "function") {
    throw new TypeError(
      "profvtab: load() needs a database with loadExtension(); pass a better-sqlite3 Database",
    );
  }
  db.loadExtension(getLoadablePath());
}

// Node finds the names for `import { load }` in this form of export.
module.exports = { getLoadablePath, load };
