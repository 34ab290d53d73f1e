import { expect, test } from '@jest/globals';
import { chooseNodes } from './choice.js';

const NODES = [
  { id: 'a', name: 'idle', status: 'online' as const, projects: ['Café'] },
  { id: 'b', name: 'gone', status: 'offline' as const, projects: [] },
  { id: 'c', name: 'busy', status: 'online' as const, projects: ['100%_app'] },
  { id: 'd', name: 'stranding', status: 'offline' as const, projects: [] },
];

function names(search: string) {
  return chooseNodes(NODES, new Set(['c', 'd']), search).map(({ name }) => name);
}

test('puts nodes at work first, and among equals those in trouble', () => {
  expect(names('')).toEqual(['stranding', 'busy', 'gone', 'idle']);
});

test.each([
  [' BUSY ', ['busy']],
  ['offline', ['stranding', 'gone']],
  ['cafe\u0301', ['idle']],
  ['%', ['busy']],
  ['.*', []],
])('searches for %j as plain text', (search, expected) => {
  expect(names(search)).toEqual(expected);
});

test('a link to a node finds that node first, however many busy ones contain its name', () => {
  const fleet = ['node-10', 'node-1'].map((name) => ({
    id: name,
    name,
    status: 'online' as const,
    projects: [],
  }));
  expect(chooseNodes(fleet, new Set(['node-10']), 'node-1').map(({ name }) => name)).toEqual([
    'node-1',
    'node-10',
  ]);
});
