import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { answer, FakeSupervisor, stream } from '../testing/fake-supervisor.js';
import { invoke, type Outcome } from '../testing/invoke.js';
import { aRun } from '../testing/records.js';

const GOAL = '# Café 🚀\n\n- Fix the login\n  - and its test';
const OWN_STDIN = Object.getOwnPropertyDescriptor(process, 'stdin') ?? {};

let supervisor: FakeSupervisor;
let folder: string;

beforeEach(async () => {
  folder = mkdtempSync(join(tmpdir(), 'hal-goal-'));
  supervisor = await new FakeSupervisor().listen();
  supervisor.on('POST /runs', answer(aRun(), 202));
  supervisor.on('GET /runs/r1', answer(aRun({ state: 'done' })));
  supervisor.on('GET /events', answer({ items: [], next: null }));
  supervisor.on('GET /events/stream', stream([]));
});
afterEach(async () => {
  Object.defineProperty(process, 'stdin', OWN_STDIN);
  rmSync(folder, { recursive: true });
  await supervisor.close();
});

function pipeIn(chunks: Iterable<Buffer>, isTTY = false): void {
  const value = Object.assign(Readable.from(chunks), { isTTY });
  Object.defineProperty(process, 'stdin', { value, configurable: true });
}

function fileOf(content: string | Buffer): string {
  const file = join(folder, 'goal.md');
  writeFileSync(file, content);
  return file;
}

function start(...words: string[]): Promise<Outcome> {
  return invoke(supervisor.url, ['start', 'app', ...words]);
}

function sent(): unknown {
  return JSON.parse(supervisor.received[0]?.body ?? 'null');
}

function expectRefusal(outcome: Outcome, cause: string): void {
  expect(outcome).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(cause) });
  expect(outcome.stderr.trimEnd().split('\n')).toHaveLength(2);
  expect(supervisor.received).toEqual([]);
}

test.each(['-', '--file -', '- --json', '- --wait', '--file - --wait --json'])(
  '`start app %s` takes the goal from standard input',
  async (words) => {
    const bytes = Buffer.from(GOAL);
    // The cut is in the middle of a character.
    pipeIn([bytes.subarray(0, 6), bytes.subarray(6)]);

    expect(await start(...words.split(' '))).toMatchObject({ status: 0, stderr: '' });
    expect(sent()).toEqual({ project: 'app', goal: GOAL });
  },
);

test.each([
  ['a last newline', Buffer.from(`${GOAL}\n`)],
  ['CRLF', Buffer.from(`${GOAL}\n`.replaceAll('\n', '\r\n'))],
  ['a byte order mark', Buffer.from(`\uFEFF${GOAL}`)],
  ['UTF-16LE', Buffer.from(`\uFEFF${GOAL}`, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\uFEFF${GOAL}`, 'utf16le').swap16()],
])('a file with %s gives the same goal', async (_, bytes) => {
  await start('--file', fileOf(bytes));
  expect(sent()).toEqual({ project: 'app', goal: GOAL });
});

test('the limit counts characters, not bytes', async () => {
  const goal = '語'.repeat(100_000);
  await start('--file', fileOf(`${goal}\r\n`));
  expect(sent()).toEqual({ project: 'app', goal });
});

test('what is piped in is no goal unless it is asked for', async () => {
  pipeIn([Buffer.from(GOAL)]);
  await start();
  expect(sent()).toEqual({ project: 'app' });
});

test('a person at a terminal is told how to end the goal', async () => {
  pipeIn([Buffer.from(GOAL)], true);
  expect(await start('-')).toMatchObject({ status: 0, stderr: expect.stringContaining('Ctrl-D') });
});

test.each([
  ['nothing', '', 'is empty'],
  ['only whitespace', '\uFEFF \r\n\t\n', 'is empty'],
  ['an image', Buffer.from('89504e470d0a1a0a0000000d', 'hex'), 'holds binary data'],
  ['Latin-1', Buffer.from('Café au lait', 'latin1'), 'is not text in UTF-8'],
  ['a character too many', 'a'.repeat(100_001), 'is too long'],
])('%s is refused before any request', async (_, content, cause) => {
  expectRefusal(await start('--file', fileOf(content)), `goal.md ${cause}`);
  pipeIn([Buffer.from(content)]);
  expectRefusal(await start('-', '--wait'), `Standard input ${cause}`);
});

test('endless input is refused', async () => {
  pipeIn(
    (function* () {
      for (;;) yield Buffer.alloc(65_536, 'y');
    })(),
  );
  expectRefusal(await start('-'), 'is too long');
});

test('a path that is no file is refused', async () => {
  expectRefusal(await start('--file', join(folder, 'none.md')), 'There is no file');
  expectRefusal(await start('--file', folder), 'is a directory');
  expectRefusal(await start('--file', ''), '--file must not be empty');
});

test.each(['Fix it', '-'])('the goal "%s" and --file exclude each other', async (goal) => {
  expectRefusal(await start(goal, '--file', fileOf(GOAL)), 'given twice');
});

test('with --json, a refusal is JSON', async () => {
  const { stdout } = await start('--file', fileOf(''), '--json');
  expect(JSON.parse(stdout)).toMatchObject({ error: { code: 'bad_request' } });
});
