# Prints who calls a function in some profiles, and what those calls cost.
#
#   perl callers.pl 'nightly/*.txt' 'stop-word?'
use strict;
use warnings;
use DBI;

@ARGV == 2 or die "usage: callers.pl SOURCE FUNCTION\n";
my ($source, $function) = @ARGV;

my $db = DBI->connect('dbi:SQLite::memory:', '', '', {RaiseError => 1, PrintError => 0});
$db->sqlite_enable_load_extension(1);
$db->sqlite_load_extension('profvtab') or die $db->errstr;
$db->sqlite_enable_load_extension(0);

my $callers = $db->selectall_arrayref(<<'SQL', undef, $source, $function);
SELECT sum(total) AS cost, unit, caller FROM edges(?)
 WHERE callee = ? GROUP BY caller, metric, unit ORDER BY cost DESC, caller
SQL

for my $row (@$callers) {
    my ($cost, $unit, $caller) = @$row;
    printf "%10s %s  %s\n", defined $cost ? sprintf('%.1f', $cost) : 'unknown', $unit, $caller;
}
