import { expect, test } from '@jest/globals';
import { eventsOfMessages, Message } from './messages.js';

function spendOf(partTypes: string, { input = 0, completed = true, busy = false }) {
  const tokens = { input, output: 0, reasoning: 0, cache: { read: 0, write: 0 } };
  const time = { created: 1, completed: completed ? 2 : undefined };
  const info = {
    id: 'm',
    sessionID: 's',
    role: 'assistant',
    parentID: 'p',
    providerID: 'a',
    modelID: 'b',
    cost: 0,
    tokens,
    time,
  };
  const parts = partTypes.split(' ').map((type, index) => ({ id: `part${index}`, sessionID: 's', type }));
  return eventsOfMessages([Message.parse({ info, parts })], busy, () => null).map(({ key }) => key);
}

test.each([
  ['an answered call', 'step-start text step-finish', { input: 9 }, ['usage/m']],
  ['one that was only held or refused', '', {}, []],
  ['one whose stream began with an error', 'step-start', {}, []],
  ['one that was aborted in a tool', 'step-start tool', {}, ['cut-off/m']],
  ['one that is under way', 'step-start tool', { completed: false, busy: true }, []],
  ['the last before a crash', 'step-start tool', { completed: false }, ['cut-off/m']],
  [
    'one that told its tokens just before a crash',
    'step-start tool step-finish',
    { input: 9, completed: false },
    ['usage/m'],
  ],
  [
    'a broken stream and its retry',
    'step-start text step-start text step-finish',
    { input: 9 },
    ['cut-off/part0', 'usage/m'],
  ],
  ['one of a provider that tells no tokens', 'step-start text step-finish', {}, ['cut-off/m']],
])('the spend of %s', (_name, parts, state, keys) => {
  expect(spendOf(parts, state)).toEqual(keys);
});
