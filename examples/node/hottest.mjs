// Prints the three hottest functions of each profile.
//
//     node hottest.mjs 'examples/profiles/nightly/*.txt'
import Database from "better-sqlite3";
import { load } from "profvtab";

const [source] = process.argv.slice(2);
if (!source) {
  console.error("usage: node hottest.mjs FILE-OR-GLOB");
  process.exit(2);
}

const db = new Database(":memory:");
load(db);

const profiles = db.prepare("SELECT profile, total, unit FROM profiles(?) ORDER BY profile");
const hottest = db.prepare("SELECT name, self FROM nodes(?) ORDER BY self DESC LIMIT 3");

for (const { profile, total, unit } of profiles.all(source)) {
  console.log(`${profile}: ${total} ${unit}`);
  for (const { name, self } of hottest.all(profile)) {
    console.log(`${String(self).padStart(8)} ${unit}  ${name}`);
  }
}
db.close();
