import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from '@jest/globals';
import * as z from 'zod';
import { findOnPath } from '../../../platform/files.js';
import { findTemporalCli } from './cli.js';

const ARCHIVE = `temporal_cli_1.7.0_${process.platform}_${process.arch.replace('x64', 'amd64')}.tar.gz`;
const savedEnv = { ...process.env };
const released = new Map<string, string | Buffer>();

const release = createServer((request, response) => {
  const content = released.get(request.url?.slice(1) ?? '');
  response.writeHead(content === undefined ? 404 : 200).end(content);
});

let home: string;
let cached: string;
let announcements: string[];

beforeAll(() => once(release.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => once(release.close(), 'close'));

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'hal-cli-'));
  cached = join(home, 'cache', 'temporal-1.7.0', 'temporal');
  announcements = [];

  writeProgram('release/temporal', 'echo released');
  const archive = execFileSync('tar', ['-czf', '-', '-C', join(home, 'release'), 'temporal']);
  const checksum = createHash('sha256').update(archive).digest('hex');
  released.set(ARCHIVE, archive).set('checksums.txt', `0000  other.tar.gz\n${checksum}  ${ARCHIVE}\n`);

  // This PATH has neither the machine's Temporal nor its conda.
  mkdirSync(join(home, 'bin'));
  for (const tool of ['tar', 'gzip', 'mkdir', 'cp'])
    symlinkSync(findOnPath(tool) ?? tool, join(home, 'bin', tool));
  process.env = { HAL_HOME: home, PATH: join(home, 'bin') };
});

afterEach(() => {
  process.env = savedEnv;
  rmSync(home, { recursive: true });
});

function writeProgram(name: string, body: string): string {
  const path = join(home, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}

function find(signal?: AbortSignal): Promise<string> {
  const { port } = z.object({ port: z.number() }).parse(release.address());
  const onInstall = (message: string) => announcements.push(message);
  return findTemporalCli({ onInstall, signal, releaseUrl: `http://127.0.0.1:${port}` });
}

test('TEMPORAL_CLI comes before the cache, and the cache before PATH', async () => {
  const onPath = writeProgram('bin/temporal', '');
  expect(await find()).toBe(onPath);

  writeProgram('cache/temporal-1.7.0/temporal', '');
  expect(await find()).toBe(cached);

  process.env.TEMPORAL_CLI = writeProgram('mine', '');
  expect(await find()).toBe(join(home, 'mine'));
  expect(announcements).toEqual([]);
});

test('a wrong TEMPORAL_CLI is refused, not passed over', async () => {
  process.env.TEMPORAL_CLI = home;
  await expect(find()).rejects.toThrow(`TEMPORAL_CLI names ${home}, which is not an executable file.`);
});

test('two installs at once both succeed, and there is no third', async () => {
  expect(await Promise.all([find(), find()])).toEqual([cached, cached]);
  await find();

  expect(announcements).toHaveLength(2);
  expect(execFileSync(cached, { encoding: 'utf8' })).toBe('released\n');
  expect(readdirSync(dirname(cached))).toEqual(['temporal']);
});

test('conda-forge is preferred, and is the only channel', async () => {
  const built = writeProgram('built', 'echo conda');
  writeProgram('bin/mamba', `echo "$@" > ${home}/args; mkdir -p "$5/bin"; cp ${built} "$5/bin/temporal"`);

  expect(execFileSync(await find(), { encoding: 'utf8' })).toBe('conda\n');
  expect(readFileSync(join(home, 'args'), 'utf8')).toContain(
    '--override-channels -c conda-forge temporalio-cli=1.7.0',
  );
});

test('the release is used when conda fails', async () => {
  writeProgram('bin/conda', 'exit 1');
  expect(execFileSync(await find(), { encoding: 'utf8' })).toBe('released\n');
});

test.each([
  ['does not match its checksum', () => released.set(ARCHIVE, 'other bytes')],
  ['got HTTP 404', () => released.delete(ARCHIVE)],
  ['the release has no temporal_cli', () => released.set('checksums.txt', '')],
])('when all fails, nothing is kept and each reason is told: %s', async (reason, breakRelease) => {
  writeProgram('bin/micromamba', 'echo no network >&2; exit 1');
  breakRelease();

  await expect(find()).rejects.toMatchObject({
    code: 'temporal_unavailable',
    message: expect.stringMatching(new RegExp(`with micromamba: no network\\.\\n.*${reason}`)),
    hint: expect.stringContaining(ARCHIVE),
  });
  expect(readdirSync(dirname(cached))).toEqual([]);
});

test('an interrupted install leaves nothing, and the next one succeeds', async () => {
  const stop = new AbortController();
  release.prependOnceListener('request', () => stop.abort());

  await expect(find(stop.signal)).rejects.toMatchObject({ name: 'AbortError' });
  expect(readdirSync(dirname(cached))).toEqual([]);
  expect(await find()).toBe(cached);
});
