import { expect, test } from '@jest/globals';
import type { TurnError } from '../../protocol/turns.js';
import { aRole } from '../../test/support/roles.js';
import { IDLE_GRACE_MS, type IdleTurn, judgeIdleTurn, reportOf } from './turn-end.js';

const JUST_IDLE: IdleTurn = {
  answerEnd: null,
  hasUnansweredPrompt: false,
  alreadyResent: false,
  harnessRestarted: false,
  interruptedByHal: false,
  announcedError: null,
  idleMs: 0,
};
const error: TurnError = { cause: 'provider', message: 'The API key is not valid.' };
const late = { idleMs: IDLE_GRACE_MS };
const unread = { hasUnansweredPrompt: true };

const success = { error: null, interruptedBy: null };
const failure = { error, interruptedBy: null };
const byHal = { error: null, interruptedBy: 'hal' };
const crash = { error: expect.objectContaining({ cause: 'harness_crash' }), interruptedBy: null };
const abandoned = {
  error: { cause: 'provider', message: expect.stringContaining('without finishing') },
  interruptedBy: null,
};

test.each<[string, Partial<IdleTurn>, unknown]>([
  ['a final answer', { answerEnd: 'final' }, success],
  ['a final answer after an error that was absorbed', { answerEnd: 'final', announcedError: error }, success],
  ['a final answer just before a crash', { answerEnd: 'final', harnessRestarted: true }, success],
  ['a rejected permission', { answerEnd: 'step' }, success],

  ['an error on the answer', { answerEnd: error }, failure],
  ['an error that left no answer', { ...unread, announcedError: error }, failure],
  ['an error that is still being written', { answerEnd: 'partial', announcedError: error }, 'wait'],
  ['an error that never gets written', { answerEnd: 'partial', announcedError: error, ...late }, failure],

  ["Hal's interrupt", { answerEnd: 'aborted', interruptedByHal: true }, byHal],
  ["Hal's interrupt before any answer", { ...unread, interruptedByHal: true }, byHal],
  ["Hal's interrupt, still being written", { answerEnd: 'partial', interruptedByHal: true }, 'wait'],
  ["a person's interrupt", { answerEnd: 'aborted' }, { error: null, interruptedBy: 'person' }],

  ['a crash in an answer', { answerEnd: 'partial', harnessRestarted: true }, crash],
  ['a crash between two steps', { answerEnd: 'step', harnessRestarted: true }, crash],
  ['a crash before any answer', { ...unread, harnessRestarted: true }, crash],

  ['a prompt that may yet be read', { ...unread, answerEnd: 'final', idleMs: IDLE_GRACE_MS - 1 }, 'wait'],
  ['a prompt that was never read', { ...unread, answerEnd: 'final', ...late }, 'resend'],
  ['a prompt that was never read, after a step', { ...unread, answerEnd: 'step', ...late }, 'resend'],
  ['a resent prompt that was never read', { ...unread, alreadyResent: true, ...late }, abandoned],
  ['an answer that is never finished', { answerEnd: 'partial', ...late }, abandoned],
])('%s', (_name, turn, verdict) => {
  expect(judgeIdleTurn({ ...JUST_IDLE, ...turn })).toEqual(verdict);
});

test.each([
  ['its last message is its done', {}, null, 'final', 'done'],
  ['a turn that was cut short is not', {}, null, 'step', 'in_progress'],
  ['nor is a word to a person', { converses: true }, null, 'final', 'in_progress'],
  ['the tool wins', {}, { status: 'blocked', summary: '' }, 'final', 'blocked'],
  ['but not with a word on the way', {}, { status: 'in_progress', summary: '' }, 'final', 'done'],
  ['its one task is its goal', {}, { status: 'task_done', summary: '' }, 'final', 'done'],
] as const)('of a session that cannot edit, %s', (_, record, toolReport, end, status) => {
  const session = { role: aRole(), converses: false, reportedDone: false, ...record };
  const files = () => ({ status: 'blocked', summary: "another run's" }) as const;
  expect(reportOf(session, { toolReport, answer: { text: 'Found it.', end } }, files).status).toBe(status);
});
