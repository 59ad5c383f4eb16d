-- My code against libraries, contracts and garbage collection: over the open profiles, for each metric.
--   :mine  a GLOB for my files or modules, such as '*/myapp/*' (none: no profile tells whose code
--          it is, so what lies outside the places of installed libraries is `unknown`)
-- A function's own cost goes to the first kind that fits. Copy this file to add rules.
WITH library_places(pattern) AS (
    VALUES ('/usr/lib*'), ('/usr/local/lib*'), ('/usr/share/*'), ('/usr/include/*'),
           ('/lib/*'), ('/lib64/*'), ('[[]kernel*'),
           ('*/collects/*'), ('*/share/pkgs/*'), ('*racket/pkgs/*'), ('*racket/*/pkgs/*'),
           ('*racket/private/*'), ('$(SML_LIB)*'), ('<basis>*'),
           ('*/site-packages/*'), ('*/dist-packages/*'), ('*/lib/python[23]*'), ('<frozen *'),
           ('*/node_modules/*'), ('node:*'), ('*/pkg/mod/*'), ('/usr/local/go/src/*'),
           ('*/go/src/runtime/*'), ('*/.cargo/*'), ('/rustc/*')
),
wholes AS MATERIALIZED (
    SELECT metric, unit, iif(count(total) = count(*), sum(total), NULL) AS whole
      FROM prof_profiles
     GROUP BY metric, unit
),
functions AS (
    SELECT metric, unit, name, file, module, coalesce(file, module) AS place, sum(self) AS self,
           min(self) AS least, max(file GLOB :mine) OVER (PARTITION BY module) AS has_my_files
      FROM prof_nodes
     GROUP BY metric, unit, name, file, module
),
kinds AS (
    SELECT metric, unit, sum(self) AS self, min(min(least)) OVER (PARTITION BY metric, unit) AS least,
           CASE WHEN name IN ('<gc>', '(garbage collector)', 'MinorGC', 'MajorGC')
                  OR (name = 'GC' AND module = 'GC')
                  OR file GLOB '*runtime/mgc*.go' THEN 'gc'
                WHEN file GLOB :mine THEN 'mine'
                -- A program that lies beside its sources has its libraries linked in, as in Go.
                WHEN module GLOB :mine AND (file IS NULL OR NOT has_my_files) THEN 'mine'
                WHEN file GLOB '*contract/*.rkt' THEN 'contracts'
                WHEN EXISTS (SELECT 1 FROM library_places WHERE place GLOB pattern) THEN 'libraries'
                -- What was cut from a path might have told.
                WHEN place IS NULL OR place GLOB '...*' THEN 'unknown'
                WHEN :mine IS NULL THEN 'unknown'
                ELSE 'libraries' END AS kind
      FROM functions
     GROUP BY metric, unit, kind
)
SELECT k.metric, kind, self, iif(least < 0, NULL, round(100 * self / whole, 1)) AS self_pct, k.unit
  FROM kinds k
  JOIN wholes w ON w.metric IS k.metric AND w.unit IS k.unit
 ORDER BY k.metric, k.unit, self DESC, kind;
