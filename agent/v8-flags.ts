import { setFlagsFromString } from 'node:v8';

// The agent mostly waits, on a machine that has other work. V8's compilers and its roomy heap would cost it 25 MB.
setFlagsFromString('--optimize-for-size --no-opt --no-sparkplug --no-wasm-tier-up --no-wasm-dynamic-tiering');
