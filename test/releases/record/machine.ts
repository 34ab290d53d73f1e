import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { pageOf, Run } from '../../../protocol/records/index.js';
import type { Stack } from '../../support/stack.js';
import { SPARE } from './spare-node.js';

/** What the programs make again by themselves, and their logs. */
const LEFT_OUT = [
  '*.log',
  '*.sample',
  '*.config.json',
  'attach',
  'node_modules',
  '.cache',
  'snapshot',
  'google-key.json',
  'backups',
  `./${SPARE}`,
];

/** They tell of today, or of where the supervisor listens. */
const PASSING_FIELDS = new Set(['temporalUrl', 'next']);

export async function readLiveRuns({ api }: Stack) {
  const { items } = await api.read(pageOf(Run), 'GET', '/runs');
  return items.filter(({ endedAt }) => endedAt === null);
}

/** By path, the answers that no later start may change. */
export async function readAnswers({ api }: Stack) {
  const { items: runs } = await api.read(pageOf(Run), 'GET', '/runs');
  const today = new Date().toISOString().slice(0, 10);
  const paths = [
    ...runs
      .filter(({ endedAt }) => endedAt !== null)
      .flatMap(({ id }) => [`/runs/${id}`, `/events?run=${id}&limit=1000`]),
    '/approvals?state=approved',
    '/env/manifest',
    '/memory?project=lib',
    '/dependencies',
    '/roles/show?name=pack/proofreader',
  ];
  const answers = {
    '/nodes': { items: (await api.nodes()).map(({ id, name }) => ({ id, name })) },
    [`/cost?from=${today}&to=${today}&by=project`]: {
      rows: (await api.call('GET', `/cost?from=${today}&to=${today}&by=project`)).body.rows,
    },
  };
  for (const path of paths) answers[path] = (await api.call('GET', path)).body;
  return JSON.parse(JSON.stringify(answers, (key, value) => (PASSING_FIELDS.has(key) ? undefined : value)));
}

/** Lets a turn end with the supervisor down, so that the spool is not empty. */
export async function stopWithFullSpool({ api, machine, supervisor }: Stack, runId: string) {
  await supervisor.stop();
  machine.write('down', '');
  const spool = machine.path('hal/agent/spool');
  const linesOf = () =>
    readdirSync(spool, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .flatMap((entry) => readFileSync(`${entry.parentPath}/${entry.name}`, 'utf8').split('\n'));
  await api.until('the end of the turn', () =>
    linesOf().some((line) => line.includes(runId) && line.includes('"session.idle"')),
  );
  await machine.shutDown();
}

export function pack({ machine }: Stack, archive: string) {
  // As the agent's own advice is for a node that moves to another machine.
  const { machine: _, ...identity } = JSON.parse(readFileSync(machine.path('hal/agent/node.json'), 'utf8'));
  machine.writeJson('hal/agent/node.json', identity);

  const exclusions = LEFT_OUT.map((pattern) => `--exclude=${pattern}`);
  execFileSync('tar', ['-czf', archive, '--owner=0', '--group=0', ...exclusions, '-C', machine.root, '.']);
}
