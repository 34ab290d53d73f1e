import { expect, test } from '@jest/globals';
import stringWidth from 'string-width';
import type { Card } from '../../protocol/cards.js';
import { drawCard } from './card.js';
import { screenOf } from './terminal.js';

const PIPE = { width: Infinity, colour: false };
const GOAL = '로그인 화면의 오류를 고치고 테스트를 모두 통과시키기';

const card: Card = {
  tables: [
    {
      columns: [{ title: 'Project' }, { title: 'Node', fit: 'optional' }, { title: 'Goal', fit: 'wide' }],
      rows: [
        ['한글', 'a-node-with-a-long-name', GOAL],
        [{ text: 'app', tone: 'good' }, 'desk', 'Short'],
      ],
    },
  ],
};

test('a pipe gets everything, aligned and without colour', () => {
  expect(drawCard(card, PIPE).split('\n')).toEqual([
    'Project  Node                     Goal',
    `한글     a-node-with-a-long-name  ${GOAL}`,
    'app      desk                     Short',
  ]);
});

test.each([14, 25, 40, 61, 80])('a table fits %i columns', (width) => {
  const lines = drawCard(card, { width, colour: true }).split('\n');
  expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(width);
});

test('an optional column goes only when the wide one would be unreadable', () => {
  expect(drawCard(card, { ...PIPE, width: 60 })).toMatch(/Node.*…/s);
  expect(drawCard(card, { ...PIPE, width: 50 })).not.toContain('Node');
});

test("people's text cannot control the terminal", () => {
  const text = 'a\u001b[2Jb\u001b]0;title\u0007c\rd\u202ee';
  const tables = [{ columns: [{ title: 'T' }], rows: [[`${text}\nf`]] }];

  const drawn = drawCard({ title: text, notes: [text], fields: [{ label: 'L', value: text }], tables }, PIPE);

  expect(drawn).toBe('abc�d�e\nabc�d�e\n\nL  abc�d�e\n\nT\nabc�d�e f');
});

test('a button is a command line that can be typed', () => {
  const buttons = [{ label: 'Say', command: 'inject', args: ['r1', "-it's"], flags: { budgetUsd: '5' } }];
  expect(drawCard({ buttons }, PIPE)).toBe(String.raw`Say  halctl inject --budget-usd 5 -- r1 '-it'\''s'`);
});

test('colour needs a terminal, and no NO_COLOR', () => {
  const tty = { isTTY: true, columns: 80, write: () => {} };

  expect(screenOf(tty, {})).toEqual({ width: 80, colour: true });
  expect(screenOf(tty, { NO_COLOR: '1' })).toEqual({ width: 80, colour: false });
  expect(screenOf({ write: () => {} }, {})).toEqual(PIPE);
});

test('preformatted text keeps its tabs and line ends, and cannot control the terminal', () => {
  const preformatted = '+\ta\r\n \n+\u001b[2Jb\rc\u202e\n';
  expect(drawCard({ title: 'T', preformatted }, { ...PIPE, width: 3 })).toBe('T\n\n+\ta\r\n \n+�[2Jb�c�');
});
