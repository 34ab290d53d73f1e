import { setFlagsFromString } from 'node:v8';

// The agent is mostly idle. Without V8's optimizing compilers and large heap it uses 25 MB less.
setFlagsFromString('--optimize-for-size --no-opt --no-sparkplug --no-wasm-tier-up --no-wasm-dynamic-tiering');
