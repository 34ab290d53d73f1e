import { expect, test } from '@jest/globals';
import * as z from 'zod';
import { rowsOf } from './config.js';

test('each key has a row, with the default that it really gets', () => {
  const schema = z.strictObject({
    token: z.string().describe('A'),
    port: z.number().default(80).describe('B'),
    retry: z.strictObject({ times: z.number().describe('C') }).partial(),
    teams: z.record(z.string(), z.strictObject({ people: z.array(z.string()).default([]).describe('D') })),
    routes: z.array(z.strictObject({ match: z.string().describe('E') })),
  });

  expect(rowsOf([], schema, { retry: { times: 3 } })).toEqual([
    ['`token`', 'required', 'A'],
    ['`port`', '`80`', 'B'],
    ['`retry.times`', '`3`', 'C'],
    ['`teams.NAME.people[]`', 'none', 'D'],
    ['`routes[].match`', 'required', 'E'],
  ]);
});

test('a key that nobody has described stops the reference', () => {
  const schema = z.strictObject({ server: z.strictObject({ port: z.number() }) });
  expect(() => rowsOf([], schema)).toThrow('The key server.port has no meaning');
});
