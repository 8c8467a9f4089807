// Runs V8's collector, compilers and unwinding, and the assembly in OpenSSL and zlib.
'use strict';
const crypto = require('crypto');
const zlib = require('zlib');
const { Worker, isMainThread, parentPort } = require('worker_threads');

const hash = (data, algorithm = 'sha256') => crypto.createHash(algorithm).update(data).digest('hex');
const tree = (depth) => (depth ? { left: tree(depth - 1), right: tree(depth - 1) } : { leaf: [depth] });

function allocate() {
    const kept = new Map();
    for (let round = 0; round < 400; round++) kept.set(round % 37, tree(8 + (round % 5)));
    return JSON.stringify([...kept]);
}

function throwAndCatch() {
    const faults = [() => null.field, () => JSON.parse('{'), () => new Array(-1), () => BigInt(0.5)];
    const names = [];
    for (let i = 0; i < 20000; i++) {
        try {
            faults[i % faults.length]();
        } catch (error) {
            names.push(error.name);
        }
    }
    console.log('caught', names.length, hash(names.join()));
    try {
        tree(-1);
    } catch (error) {
        console.log(error.message);
    }
}

function hashAndPack(text) {
    for (const algorithm of ['md5', 'sha1', 'sha256', 'sha512', 'sha3-256']) console.log(hash(text, algorithm));
    const key = crypto.pbkdf2Sync('password', 'salt', 2000, 32, 'sha512');
    for (const algorithm of ['aes-256-gcm', 'chacha20-poly1305']) {
        const cipher = crypto.createCipheriv(algorithm, key, key.subarray(0, 12), { authTagLength: 16 });
        console.log(hash(Buffer.concat([cipher.update(text), cipher.final(), cipher.getAuthTag()])));
    }
    const pair = crypto.generateKeyPairSync('ec', { namedCurve: 'P-256' });
    console.log(crypto.verify('sha256', key, pair.publicKey, crypto.sign('sha256', key, pair.privateKey)));
    console.log(hash(zlib.gunzipSync(zlib.gzipSync(text))), zlib.brotliCompressSync(text.slice(0, 50000)).length);
    console.log(text.match(/"leaf":\[\d\]}}/g).length, (7n ** 5000n % 1000003n).toLocaleString('de-DE'));
}

if (isMainThread) {
    hashAndPack(allocate());
    throwAndCatch();
    new Worker(__filename).on('message', (message) => console.log('worker', message));
} else {
    parentPort.postMessage(hash(allocate()));
}
