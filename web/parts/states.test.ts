import { expect, test } from '@jest/globals';
import { markOfCell } from './states.js';

test("a cell's call for attention wins over its state's colour", () => {
  expect(markOfCell('done', { text: 'done (unverified)', tone: 'attention' }).tone).toBe('attention');
  expect(markOfCell('done', { text: 'done', tone: 'good' }).tone).toBe('good');
  expect(markOfCell('working', 'working').tone).toBe('active');
});
