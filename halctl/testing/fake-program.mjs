// Stands in for hal-supervisor and hal-agent, and notes each start and stop in the file that JOURNAL names.

import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';

const args = process.argv.slice(2);
const program = args.includes('--supervisor') ? 'agent' : 'supervisor';
const behaviour = process.env[program.toUpperCase()];

function note(step, details) {
  appendFileSync(process.env.JOURNAL, `${JSON.stringify({ step: `${program} ${step}`, ...details })}\n`);
}

if (behaviour === 'refuse') {
  console.error('The first problem.\nThe second problem.\nThe fix.');
  process.exit(2);
}

process.on('disconnect', () => process.exit(0));
process.on('SIGTERM', () => {
  if (behaviour === 'stubborn') return;
  note('stopped');
  process.exit(0);
});

const stray = spawn('sleep', ['60'], { detached: true, stdio: 'ignore' });

console.error(JSON.stringify({ level: 'info', msg: `${program} detail` }));
console.error(JSON.stringify({ level: 'info', msg: `${program} progress`, progress: true }));
note('started', { args, token: process.env.HAL_TOKEN, pid: process.pid, strayPid: stray.pid });

if (behaviour !== 'slow') {
  const address = { url: 'http://127.0.0.1:4567', token: `token-${process.pid}`, temporalUrl: null };
  process.send({ type: `${program}.ready`, ...address });
}
