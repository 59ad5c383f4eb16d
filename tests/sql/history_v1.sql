-- A history database of version 1, which every release has to open. Never regenerate it.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE history_version (version INTEGER NOT NULL);
INSERT INTO history_version VALUES(1);
CREATE TABLE history_profiles (
    profile_id INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT, imported_at TEXT NOT NULL, profvtab_version TEXT NOT NULL,
    part INTEGER NOT NULL, shape TEXT NOT NULL,
    profile TEXT NOT NULL, path TEXT, format TEXT NOT NULL, metric TEXT, unit TEXT,
    total REAL, samples INTEGER, duration REAL, has_stacks INTEGER, warnings INTEGER,
    mtime TEXT, digest TEXT NOT NULL, read_options TEXT, meta TEXT
);
INSERT INTO history_profiles VALUES(1,'v1','2026-12-25T13:28:17Z','0.1.0',1,'','run.folded','run.folded','folded','samples','samples',20.0,20,NULL,1,0,'2026-12-25T13:28:17Z','3072dc7fbcd46f9ef9209b8f721d473a','','{}');
INSERT INTO history_profiles VALUES(2,'v1','2026-12-25T13:28:17Z','0.1.0',1,'','run.log#1','run.log','racket','time','ms',100.0,10,NULL,0,0,'2026-12-25T13:28:17Z','9d27abd5efe3494c0a23475feec30f34','','{"cpu_time":120,"interval":10}');
INSERT INTO history_profiles VALUES(3,'v1','2026-12-25T13:28:17Z','0.1.0',2,'','run.log#2','run.log','racket','time','ms',100.0,10,NULL,0,0,'2026-12-25T13:28:17Z','9d27abd5efe3494c0a23475feec30f34','','{"cpu_time":120,"interval":10}');
INSERT INTO history_profiles VALUES(4,'v1','2026-12-25T13:28:17Z','0.1.0',1,'focus=parse','run.folded','run.folded','folded','samples','samples',20.0,20,NULL,1,0,'2026-12-25T13:28:17Z','3072dc7fbcd46f9ef9209b8f721d473a','focus=parse','{}');
CREATE TABLE history_nodes (
    profile_id INTEGER NOT NULL REFERENCES history_profiles ON DELETE CASCADE,
    id INTEGER NOT NULL, name TEXT, file TEXT, line INTEGER, col INTEGER, module TEXT,
    self REAL, total REAL, self_pct REAL, total_pct REAL, calls INTEGER, key TEXT, extra TEXT,
    PRIMARY KEY (profile_id, id)
) WITHOUT ROWID;
INSERT INTO history_nodes VALUES(1,1,'main',NULL,NULL,NULL,NULL,2.0,20.0,10.0,100.0,NULL,'main',NULL);
INSERT INTO history_nodes VALUES(1,2,'parse',NULL,NULL,NULL,NULL,3.0,7.0,15.0,35.0,NULL,'parse',NULL);
INSERT INTO history_nodes VALUES(1,3,'lex',NULL,NULL,NULL,NULL,5.0,5.0,25.0,25.0,NULL,'lex',NULL);
INSERT INTO history_nodes VALUES(1,4,'eval',NULL,NULL,NULL,NULL,10.0,11.0,50.0,55.0,NULL,'eval',NULL);
INSERT INTO history_nodes VALUES(2,1,'main','/src/app.rkt',3,0,NULL,30.0,100.0,30.0,100.0,NULL,'main@app.rkt','{"source":"/src/app.rkt:3:0"}');
INSERT INTO history_nodes VALUES(2,2,'work','/src/lib/work.rkt',12,2,NULL,70.0,70.0,70.0,70.0,NULL,'work@work.rkt','{"source":"/src/lib/work.rkt:12:2"}');
INSERT INTO history_nodes VALUES(3,1,'main','/src/app.rkt',3,0,NULL,30.0,100.0,30.0,100.0,NULL,'main@app.rkt','{"source":"/src/app.rkt:3:0"}');
INSERT INTO history_nodes VALUES(3,2,'rest','/src/lib/rest.rkt',12,2,NULL,70.0,70.0,70.0,70.0,NULL,'rest@rest.rkt','{"source":"/src/lib/rest.rkt:12:2"}');
INSERT INTO history_nodes VALUES(4,1,'main',NULL,NULL,NULL,NULL,0.0,7.0,0.0,35.0,NULL,'main',NULL);
INSERT INTO history_nodes VALUES(4,2,'parse',NULL,NULL,NULL,NULL,3.0,7.0,15.0,35.0,NULL,'parse',NULL);
INSERT INTO history_nodes VALUES(4,3,'lex',NULL,NULL,NULL,NULL,4.0,4.0,20.0,20.0,NULL,'lex',NULL);
CREATE TABLE history_edges (
    profile_id INTEGER NOT NULL REFERENCES history_profiles ON DELETE CASCADE,
    caller_id INTEGER, callee_id INTEGER, caller TEXT, callee TEXT,
    total REAL, pct_of_caller REAL, pct_of_callee REAL, calls INTEGER, extra TEXT
);
INSERT INTO history_edges VALUES(1,1,2,'main','parse',7.0,35.0,100.0,NULL,NULL);
INSERT INTO history_edges VALUES(1,2,3,'parse','lex',4.0,57.142857142857145904,80.0,NULL,NULL);
INSERT INTO history_edges VALUES(1,1,4,'main','eval',11.0,55.0,100.0,NULL,NULL);
INSERT INTO history_edges VALUES(1,4,4,'eval','eval',10.0,90.909090909090906505,90.909090909090906505,NULL,NULL);
INSERT INTO history_edges VALUES(1,4,3,'eval','lex',1.0,9.0909090909090917165,20.0,NULL,NULL);
INSERT INTO history_edges VALUES(2,1,2,'main','work',70.0,70.0,100.0,NULL,NULL);
INSERT INTO history_edges VALUES(3,1,2,'main','rest',70.0,70.0,100.0,NULL,NULL);
INSERT INTO history_edges VALUES(4,1,2,'main','parse',7.0,100.0,100.0,NULL,NULL);
INSERT INTO history_edges VALUES(4,2,3,'parse','lex',4.0,57.142857142857145904,100.0,NULL,NULL);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('history_profiles',4);
CREATE UNIQUE INDEX history_profiles_by_content
    ON history_profiles (digest, part, format, ifnull(metric, ''), shape);
CREATE INDEX history_profiles_by_label ON history_profiles (label);
CREATE INDEX history_nodes_by_key ON history_nodes (key);
CREATE INDEX history_nodes_by_name ON history_nodes (name);
CREATE INDEX history_edges_by_caller ON history_edges (profile_id, caller_id);
CREATE INDEX history_edges_by_callee ON history_edges (profile_id, callee_id);
COMMIT;
