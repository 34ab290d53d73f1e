import { expect, test } from '@jest/globals';
import { placeBeside } from './directory-rule.js';

const reader = { readOnly: true, isGuest: false, isBorrowed: false };
const writer = { ...reader, readOnly: false };
const guest = { ...reader, isGuest: true };

test.each([
  ['a caller that cannot write', [reader], false, 'guest'],
  ['a reader below another', [guest, reader], false, 'guest'],
  ['a caller that can', [writer], false, 'worktree'],
  ['a reader below a writer', [guest, writer], false, 'worktree'],
  ['a caller that has a writer already', [reader], true, 'worktree'],
  ["a visitor in another node's checkout", [guest], false, 'worktree'],
  ['a reader of a lent snapshot', [{ ...reader, isBorrowed: true }], false, 'worktree'],
])('the writer of %s', (_, sharers, hasWriter, place) => {
  expect(placeBeside({ readOnly: false, sharers, hasWriter })).toBe(place);
  expect(placeBeside({ readOnly: true, sharers, hasWriter })).toBe('guest');
});
