import * as z from 'zod';
import type { Decision } from '../../../../protocol/requests/index.js';
import type { HarnessAsk } from '../../port.js';
import { answersTo, questionAsk } from '../../questions.js';
import { foldersReadBy, OUTSIDE_PERMISSION } from '../read-only-calls.js';
import type { OpencodeApi } from './api.js';

const ask = z.object({
  id: z.string(),
  sessionID: z.string(),
  tool: z.object({ callID: z.string(), messageID: z.string().optional() }).optional(),
});

const Permission = ask.extend({
  permission: z.string(),
  patterns: z.array(z.string()),
  metadata: z
    .object({ command: z.string().optional().catch(undefined), diff: z.string().optional().catch(undefined) })
    .default({}),
});

const Question = ask.extend({
  questions: z.array(
    z.object({ question: z.string(), options: z.array(z.object({ label: z.string() })).default([]) }),
  ),
});

async function readQuestions(api: OpencodeApi, directory: string): Promise<z.infer<typeof Question>[]> {
  return api.read(z.array(Question), (client, options) => client.question.list({ directory }, options));
}

const CallingMessage = z.object({
  parts: z.array(
    z.object({
      callID: z.string().optional(),
      tool: z.string().default(''),
      state: z.object({ input: z.record(z.string(), z.unknown()).default({}) }).optional(),
    }),
  ),
});

async function foldersRead(
  api: OpencodeApi,
  directory: string,
  { sessionID, tool: { callID, messageID } = { callID: '' }, patterns }: z.infer<typeof Permission>,
): Promise<string[] | undefined> {
  if (messageID === undefined) return undefined;
  const message = await api.readIfPresent(CallingMessage, (client, options) =>
    client.session.message({ directory, sessionID, messageID }, options),
  );
  const calls = message?.parts.filter((part) => part.callID === callID) ?? [];
  return foldersReadBy(
    calls.map(({ tool, state }) => ({ tool, input: state?.input ?? {} })),
    patterns,
  );
}

async function permissionAsk(
  api: OpencodeApi,
  directory: string,
  asked: z.infer<typeof Permission>,
): Promise<HarnessAsk> {
  const { id, sessionID, tool, permission, patterns, metadata } = asked;
  // The patterns of a shell command leave out its redirections and some of its parts.
  const subjects = permission === 'bash' && metadata.command ? [metadata.command] : patterns;
  return {
    kind: 'permission',
    id,
    sessionId: sessionID,
    callId: tool?.callID ?? id,
    use: { tool: permission, subjects },
    readsIn: permission === OUTSIDE_PERMISSION ? await foldersRead(api, directory, asked) : undefined,
    detail: metadata.diff ?? '',
  };
}

/** The open asks of every session in a directory. */
export async function readAsks(api: OpencodeApi, directory: string): Promise<HarnessAsk[]> {
  const [permissions, questions] = await Promise.all([
    api.read(z.array(Permission), (client, options) => client.permission.list({ directory }, options)),
    readQuestions(api, directory),
  ]);

  return [
    ...(await Promise.all(permissions.map((permission) => permissionAsk(api, directory, permission)))),
    ...questions.map(({ id, sessionID, questions: parts }) =>
      questionAsk(
        id,
        sessionID,
        parts.map(({ question, options }) => ({
          text: question,
          options: options.map(({ label }) => label),
        })),
      ),
    ),
  ];
}

/** An ask that is gone, because a person answered it in opencode, is no error. */
export async function answerAsk(
  api: OpencodeApi,
  directory: string,
  requestID: string,
  decision: Decision,
): Promise<void> {
  const question = (await readQuestions(api, directory)).find(({ id }) => id === requestID);
  if (question) {
    const answers = answersTo(question.questions.length, decision).map((answer) => [answer]);
    await api.readIfPresent(z.unknown(), (client, options) =>
      client.question.reply({ requestID, directory, answers }, options),
    );
    return;
  }
  if (requestID.startsWith('que')) return;

  // Never `always`: it spreads to the directory's other sessions.
  const reply = decision.granted
    ? ({ reply: 'once' } as const)
    : ({ reply: 'reject', message: decision.text } as const);
  await api.readIfPresent(z.unknown(), (client, options) =>
    client.permission.reply({ requestID, directory, ...reply }, options),
  );
}
