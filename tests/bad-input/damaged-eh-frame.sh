#!/usr/bin/env bash
. "$(dirname "$0")/../lib/refusals.sh"

frames=$(section_offset program .eh_frame)
first_fde=$((frames + 0x$(readelf --debug-dump=frames program | awk '$4 == "FDE" && !found++ { print $1 }')))

# expect_damage_refused OFFSET BYTES
expect_damage_refused() {
    changed_copy program damaged "$@"
    expect_file_refused damaged 'its \.eh_frame(_hdr)? is damaged'
}

expect_damage_refused "$frames" '\xff\xff\xff\x7f'       # a length past the end
expect_damage_refused "$frames" '\0\0\0\0'               # an end before any record
expect_damage_refused "$frames + 8" '\x09'               # the CIE's version
expect_damage_refused "$frames + 10" '?'                 # its augmentation
expect_damage_refused "$first_fde + 4" '\x05'            # a pointer to no CIE
expect_damage_refused "$(section_offset program .eh_frame_hdr)" '\x07'
