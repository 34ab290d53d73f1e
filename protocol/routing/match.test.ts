import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { matchesWildcards } from '../input/wildcards.js';
import { matchDelayMs, type MatchableEvent, NEVER } from './match.js';
import { parseMatch } from './parse.js';
import { MatchError } from './tokens.js';

function eventOf(type: string, data: MatchableEvent['data'] = {}): MatchableEvent {
  return { type, data, project: 'ai-os-l1', node: 'dev', runId: 'r1', sessionId: null };
}

test.each([
  'session.error',
  'session.compacted',
  'task.completed',
  'node.offline',
  'env.check.fail',
  'env.drift.detected',
  'env.provision.complete',
  'env.provision.manual_required',
  'agent-md.updated',
  'custom.deployed',
])('%s matches that type and no other', (type) => {
  expect(
    [type, `${type}d`, 'run.done'].map((other) => matchDelayMs(parseMatch(type), eventOf(other))),
  ).toEqual([0, NEVER, NEVER]);
});

test.each<[string, MatchableEvent, number]>([
  ['*', eventOf('run.done'), 0],
  ['env.*', eventOf('env.check.fail'), 0],
  ['*.done', eventOf('run.failed'), NEVER],
  ['session.idle && stuck > 5m', eventOf('session.idle'), 300_000],
  ['session.idle&&stuck>=1.5s', eventOf('session.idle'), 1500],
  ['session.idle && stuck > 5m', eventOf('session.busy'), NEVER],
  ['stuck > 1h || session.idle && stuck > 5m', eventOf('session.idle'), 300_000],
  ['run.done || run.failed && project == "other"', eventOf('run.done'), 0],
  ['(run.done || run.failed) && project == "other"', eventOf('run.done'), NEVER],
  ['project == \'ai-os-*\' && node != "build"', eventOf('run.done'), 0],
  ['sessionId == null && reason != "approval"', eventOf('run.waiting', { reason: 'blocked' }), 0],
  ['exitCode > 0', eventOf('job.finished', { exitCode: 0 }), NEVER],
  ['exitCode >= 0 && exitCode < 1 && exitCode <= 0', eventOf('job.finished', { exitCode: 0 }), 0],
  ['exitCode < 1', eventOf('job.finished', { exitCode: null }), NEVER],
  ['verified == false', eventOf('run.done', { verified: false }), 0],
  [
    'turn.report.status == "blocked"',
    eventOf('session.idle', { turn: { report: { status: 'blocked' } } }),
    0,
  ],
  ['data.constructor != null || data.a.length == 1', eventOf('custom.x', { a: 'b' }), NEVER],
])('%s on %j', (source, event, delay) => {
  expect(matchDelayMs(parseMatch(source), event)).toBe(delay);
});

test('cost.daily is compared with the figure that is given', () => {
  const delays = [null, 20, 20.01].map((usd) =>
    matchDelayMs(parseMatch('cost.daily > 20'), eventOf('session.usage'), usd),
  );
  expect(delays).toEqual([NEVER, NEVER, 0]);
});

test.each([
  ['', 'its end at character 1, where a type'],
  ['run.don', '`run.don` at character 1, which is no type of event. Did you mean "run.done"?'],
  ['run.done &&', 'its end at character 12'],
  ['run.done & run.failed', 'Write &&'],
  ['run.done or run.failed', '`or` at character 10, where && or || belongs'],
  ['(run.done', 'where &&, || or ) belongs'],
  ['run.done)', '`)` at character 9'],
  ['project = "app"', 'Write =='],
  ['project == app', "needs quotes: 'app'"],
  ['project == "app', 'never closed'],
  ['projekt == "app"', 'Did you mean "project"?'],
  ['project > "a"', 'where a number belongs'],
  ['stuck', 'needs a time'],
  ['stuck < 5m', 'only grows'],
  ['cost.daily > $20', '`$` at character 14'],
  ['process.exit(1)', 'no type of event'],
])('%j is refused', (source, complaint) => {
  expect(() => parseMatch(source)).toThrow(complaint);
});

test('whatever is written is parsed, or refused with a place', () => {
  const piece = fc.constantFrom(
    'run.done',
    '*',
    '&&',
    '||',
    '(',
    ')',
    'stuck',
    'project',
    '>',
    '==',
    '"a"',
    '5m',
    '"',
    ' ',
    '한',
  );
  const holds = fc.property(fc.array(piece), (pieces) => {
    try {
      return matchDelayMs(parseMatch(pieces.join(' ')), eventOf('run.done')) >= 0;
    } catch (error) {
      return error instanceof MatchError && /at character \d+/.test(error.message);
    }
  });
  expect(fc.check(holds, { seed: 7, numRuns: 500 }).counterexample).toBeNull();
});

test('a wildcard agrees with a regular expression', () => {
  const holds = fc.property(
    fc.stringMatching(/^[ab*]{0,6}$/),
    fc.stringMatching(/^[ab]{0,6}$/),
    (pattern, text) => {
      expect(matchesWildcards(pattern, text)).toBe(
        new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(text),
      );
    },
  );
  fc.assert(holds, { seed: 7, numRuns: 1000 });
});
