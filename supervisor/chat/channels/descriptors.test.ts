import { readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { Channels, N8N } from '../../../protocol/config/channels.js';
import { CHAT_DESCRIPTORS } from './descriptors.js';

const names = Object.keys(CHAT_DESCRIPTORS).toSorted();

test('the descriptors are those of the folders', async () => {
  const entries = readdirSync(new URL('.', import.meta.url), { withFileTypes: true });
  expect(entries.flatMap((entry) => (entry.isDirectory() ? entry.name : [])).toSorted()).toEqual(names);
  for (const [name, descriptor] of Object.entries(CHAT_DESCRIPTORS))
    expect((await import(`./${name}/${name}.js`))[name]).toBe(descriptor);
});

test("the descriptors are those of the config's chat sections", () => {
  expect(
    Object.keys(Channels.shape)
      .filter((name) => name !== N8N)
      .toSorted(),
  ).toEqual(names);
});
