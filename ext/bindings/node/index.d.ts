/** An open database that can load extensions, such as better-sqlite3's. */
export interface Database {
  loadExtension(path: string): unknown;
}

/** Adds profvtab's tables and functions to a database. */
export function load(db: Database): void;

/** The absolute path of the library, for whatever else loads SQLite extensions. */
export function getLoadablePath(): string;
