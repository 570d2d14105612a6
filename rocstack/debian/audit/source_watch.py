"""What a build did with the files of its source, noted in its log.

A generator may write a file of which the source has a copy. The packages are then the same
without it, but are no longer built from source.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from rocstack.model.recipe import BUILD_DIR
from rocstack.util.files import log_lines

NOTES = f"{BUILD_DIR}/.rocstack-shipped"
# The access times show later which files were read. The time in the notes keeps the second
# script from being replayed, since it goes by times.
BEFORE = rf"""date +%s.%N > {NOTES}
grep -rIhoE '/dev/(kfd|dri|kvm|nvidia)' . | sort -u | sed 's/^/rocstack: the source names /'
find . -type f -printf '%P\0' -exec touch -a -d @0 {{}} + >> {NOTES}"""
# Each file that is installed is a copy, so those in the packages' folders count only if unread.
AFTER = rf"""perl -MFile::Find -MDigest::MD5 -MTime::HiRes=lstat -e '
open my $notes, "<", "{NOTES}" or exit; my $start = <$notes>; $/ = "\0";
my %shipped = map {{ chomp; $_ => [lstat] }} <$notes>; my (%written, %sums);
sub sum {{ open my $file, "<", $_[0] or return ""; Digest::MD5->new->addfile($file)->digest }}
sub staged {{ $_[0] =~ m,^./debian/([^/]+)/, and ($1 eq "tmp" or -d "debian/$1/DEBIAN") }}
find({{ no_chdir => 1, wanted => sub {{
    my @is = lstat; push @{{$written{{$is[7]}}}}, $_ if -f _ and $is[9] > $start }} }}, ".");
for my $path (sort keys %shipped) {{
    my ($size, $read, $changed) = @{{$shipped{{$path}}}}[7, 8, 9];
    next unless $size and $path !~ /\n/;
    if ($changed > $start) {{ print "rocstack: made anew: $path\n"; next }}
    my @alike = grep {{ !$read or !staged($_) }} @{{$written{{$size}} // []}} or next;
    my $own = sum($path);
    next unless grep {{ ($sums{{$_}} //= sum($_)) eq $own }} @alike;
    print "rocstack: ", $read ? "copied" : "made anew", ": $path\n";
}}'"""
_NOTE = re.compile(r"rocstack: (copied|made anew): (.+)")
_INSTEAD = "rocstack: compiled only in this build: "
_DEVICE = re.compile(r"rocstack: the source names (/dev/\w+)")


def written_files(log: Path) -> dict[str, str]:
    """The source's files that the build wrote again, there or elsewhere, and how."""
    return {note[2]: note[1] for note in map(_NOTE.match, log_lines(log)) if note}


def no_longer_made(reference: Mapping[str, str], log: Path) -> list[str]:
    """The files of `written_files` for which the build with this log falls back on the copy."""
    trial = written_files(log)
    return [path for path, how in reference.items() if trial.get(path) not in (how, "made anew")]


def named_devices(log: Path) -> Collection[str]:
    """Devices that tests may ask for, and that no root has."""
    return [note[1] for note in map(_DEVICE.match, log_lines(log)) if note]


def note_compiled_instead(log: Path, files: Iterable[str]) -> None:
    with log.open("a", errors="replace") as stream:
        stream.writelines(f"{_INSTEAD}{path}\n" for path in files)


def compiled_instead(log: Path) -> list[str]:
    """The source's files that this trial compiled, and the reference did not."""
    lines = (line.rstrip() for line in log_lines(log))
    return [line.removeprefix(_INSTEAD) for line in lines if line.startswith(_INSTEAD)]
