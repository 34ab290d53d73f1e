import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { packageFile } from '../../platform/paths.js';

// `.ci/run` has Compose itself check the syntax.
const compose = readFileSync(packageFile('docker-compose.temporal.yml'), 'utf8');

function matches(pattern: RegExp) {
  return [...compose.matchAll(pattern)].map(([, found = '']) => found);
}

/** The entries of all the lists with this key. */
function entriesOf(key: string) {
  const lists = matches(new RegExp(`^ +${key}:(.*(?:\\n +- .+)*)`, 'gm'));
  return lists.flatMap((list) => list.trim().split('\n')).map((line) => line.replace(/^ *- /, ''));
}

test("every image is pinned, and the schema's tools have the server's version", () => {
  const images = matches(/^ +image: (.+)$/gm);
  const versionOf = (name: string) => images.find((image) => image.startsWith(`${name}:`))?.split(':')[1];

  expect(images.filter((image) => !/^(postgres:\d+\.\d+|.+:\d+\.\d+\.\d+)$/.test(image))).toEqual([]);
  expect(versionOf('temporalio/server')).toBeDefined();
  expect(versionOf('temporalio/admin-tools')).toBe(versionOf('temporalio/server'));
});

test('only Temporal and its UI are published, on loopback', () => {
  expect(entriesOf('ports')).toEqual(['127.0.0.1:7233:7233', '127.0.0.1:8233:8080']);
  expect(compose).not.toContain('network_mode');
});

test('the data lies in a named volume', () => {
  expect(entriesOf('volumes')).toContain('postgres-data:/var/lib/postgresql/data');
  expect(compose).toMatch(/^volumes:\n {2}postgres-data:/m);
});

test('the mounted files exist', () => {
  const files = matches(/\/hal\/([\w.-]+)/g);
  expect(files).not.toEqual([]);
  expect(files.filter((file) => !existsSync(packageFile(`deploy/temporal/${file}`)))).toEqual([]);
});
