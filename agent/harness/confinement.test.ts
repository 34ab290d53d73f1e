import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { packageFile } from '../../platform/paths.js';

const HARNESS = /opencode|claude|(?<![a-z])acp/i;

function filesThatNameAHarness(folder: string) {
  return (
    readdirSync(packageFile(folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.ts') && !name.endsWith('.test.ts'))
      // Google's bill has lines for the models called Claude.
      .filter((name) => name !== 'cost/billing/google.ts')
      .filter((name) => HARNESS.test(name + readFileSync(packageFile(join(folder, name)), 'utf8')))
  );
}

test.each(['supervisor', 'workflows', 'activities'])('no code in %s/ names a harness', (folder) => {
  expect(filesThatNameAHarness(folder)).toEqual([]);
});

test('the same search finds the adapters', () => {
  expect(filesThatNameAHarness('agent/harness')).toEqual(
    expect.arrayContaining(['registry.ts', 'acp/dialects.ts']),
  );
});
