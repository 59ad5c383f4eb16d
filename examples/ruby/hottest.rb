# Prints the five functions with the most self cost in some profiles.
#
#   ruby hottest.rb 'nightly/*.txt'
require "sqlite3"

abort "usage: hottest.rb SOURCE" unless ARGV.size == 1

db = SQLite3::Database.new(":memory:")
db.enable_load_extension(true)
db.load_extension("profvtab")
db.enable_load_extension(false)

# The gem binds a binary string as a BLOB, which profvtab would take for the report itself.
source = ARGV[0].dup.force_encoding("UTF-8")

begin
  db.execute(<<~SQL, [source]) { |row| puts format("%10.1f %s  %s", *row) }
    SELECT sum(self) AS cost, unit, key FROM nodes(?)
     GROUP BY key, metric, unit HAVING cost NOT NULL ORDER BY cost DESC, key LIMIT 5
  SQL
rescue SQLite3::SQLException => e
  abort e.message
end
