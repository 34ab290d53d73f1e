import { expect, test } from '@jest/globals';
import { thrownBy } from '../../../test/support/failures.js';
import { requireProject } from './names.js';

const KNOWN = ['backend', 'backend', 'Web', 'web', '결제'];

test.each([
  ['Web', 'Web'],
  ['BACKEND', 'backend'],
  ['결제'.normalize('NFD'), '결제'],
])('%s names %s', (typed, project) => {
  expect(requireProject(typed, KNOWN)).toBe(project);
});

test.each([
  ['WEB', KNOWN, { code: 'ambiguous_target', message: '"WEB" could be Web or web.' }],
  ['bakend', KNOWN, { code: 'unknown_project', hint: 'Did you mean "backend"?' }],
  ['something-else', KNOWN, { code: 'unknown_project', hint: expect.stringContaining('halctl nodes') }],
  ['app', [], { code: 'unknown_project', hint: expect.stringContaining('halctl up') }],
])('%s is refused with a way forward', (typed, known, error) => {
  expect(thrownBy(() => requireProject(typed, known))).toMatchObject(error);
});
