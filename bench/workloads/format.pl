# Formats the documentation of Perl's own modules, and round-trips their words through JSON.
# Usage: perl format.pl train|measure
use strict;
use warnings;
use Digest::MD5 qw(md5_hex);
use JSON::PP;
use Pod::Man;
use Pod::Text;

my $trains = $ARGV[0] eq 'train';
my @modules = $trains ? qw(Getopt/Long.pm Test/More.pm File/Temp.pm Math/Complex.pm)
                      : qw(Math/BigInt.pm Math/BigFloat.pm CPAN.pm HTTP/Tiny.pm Archive/Tar.pm Text/Balanced.pm);
my $json = JSON::PP->new->canonical->pretty($trains);
for my $module (@modules) {
    my ($path) = grep { -f } map { "$_/$module" } @INC;
    my $formatter = $trains ? Pod::Text->new : Pod::Man->new(date => 'today');
    $formatter->output_string(\my $text);
    $formatter->parse_file($path);
    my %places;
    my $position = 0;
    push @{$places{lc $_}}, $position++ for $text =~ /(\w+)/g;
    my $copy = $json->decode($json->encode(\%places));
    print "$module ", md5_hex(join ' ', map { "$_:@{$copy->{$_}}" } sort keys %$copy), "\n";
}
