import { expect, test } from '@jest/globals';
import { toSummary } from './visibility.js';

test.each([
  ['Verify: run `npm test | tee *.log`', 'Verify: run `npm test | tee *.log`'],
  ['Recover: context_overflow', 'Recover: context_overflow'],
  ['![a](http://b) <b> _c_', '\\!\\[a\\](http://b) \\<b\\> \\_c\\_'],
  ['`[a](b)', '\\`\\[a\\](b)'],
  ['\\`[a](b)`', '\\\\`[a](b)`'],
])('%s stays text, with no needless backslash', (title, summary) => {
  expect(toSummary(title)).toBe(summary);
});

test('a span of code that is cut short is escaped', () => {
  expect(toSummary(`\`[a](b) ${'x'.repeat(500)}\``)).toMatch(/^\\`\\\[a\\\]\(b\) x+…$/);
});

test.each(['x', '*', '"', '漢', '😀'])("a long title of %s fits Temporal's limit", (character) => {
  expect(Buffer.byteLength(JSON.stringify(toSummary(character.repeat(1000))))).toBeLessThanOrEqual(360);
});
