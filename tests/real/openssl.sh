#!/usr/bin/env bash
# labels: real long
. "$(dirname "$0")/../lib/real_suite.sh"

key=$(printf '%064x' 123456789)
seq 50000 >text
openssl genpkey -quiet -algorithm RSA -out rsa.pem
openssl genpkey -algorithm ED25519 -out ed25519.pem
openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out ec.pem

digests_and_ciphers() {
    local name
    for name in md5 sha1 sha256 sha512 sha3-256 blake2b512; do
        openssl dgst "-$name" ../text
    done
    for name in aes-256-cbc aes-256-ctr chacha20 camellia-256-cbc; do
        openssl enc "-$name" -K "$key" -iv "${key:32}" -in ../text -out secret
        openssl enc -d "-$name" -K "$key" -iv "${key:32}" -in secret | cmp - ../text
        echo "$name $(cksum <secret)"
    done
    openssl mac -macopt "hexkey:$key" -in ../text POLY1305
    openssl mac -cipher AES-256-GCM -macopt "hexkey:$key" -macopt "hexiv:${key:40}" -in ../text GMAC
}

signatures() {
    openssl dgst -sha256 -sign ../rsa.pem ../text | cksum
    openssl pkeyutl -sign -rawin -inkey ../ed25519.pem -in ../text | cksum
    openssl dgst -sha256 -sign ../ec.pem -out signature ../text
    openssl dgst -sha256 -prverify ../ec.pem -signature signature ../text
}

# With the processor's features masked, other assembly routines run.
workload() {
    export LD_LIBRARY_PATH=$subjects
    digests_and_ciphers
    signatures
    export OPENSSL_ia32cap=0:0
    digests_and_ciphers
    signatures
}

check_results() {
    has "= $(sha256sum <text | cut -d ' ' -f 1)" "$1"
    expect_equal "$(grep -c 'Verified OK' "$1")" 2
}

real_suite "$(library libcrypto.so.3)"
