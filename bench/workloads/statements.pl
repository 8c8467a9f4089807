# Prints short SQL statements of the kinds that an application sends. Usage: statements.pl train|measure
use strict;
use warnings;

my ($table, $rows, $step) = $ARGV[0] eq 'train' ? ('orders', 1500, 7) : ('visits', 2500, 13);
print "CREATE TEMP TABLE $table (id integer PRIMARY KEY, owner integer, amount numeric, note text);\n";
print "CREATE INDEX ${table}_by_owner ON $table (owner);\n";
for my $id (1 .. $rows) {
    my $owner = $id * $step % 97;
    print "INSERT INTO $table VALUES ($id, $owner, $id * 1.25, 'note ' || $id);\n";
    print "UPDATE $table SET amount = amount + $step WHERE id = ", 1 + $owner % $id, ";\n";
    print "SELECT count(*), sum(amount), max(note) FROM $table WHERE owner = $owner;\n";
    print "SELECT a.id, b.note FROM $table a JOIN $table b ON b.id = a.owner WHERE a.id = $id ORDER BY 1;\n"
        if $id % 3 == 0;
}
