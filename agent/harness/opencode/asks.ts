import * as z from 'zod';
import type { Decision } from '../../../protocol/requests.js';
import type { HarnessAsk } from '../port.js';
import type { OpencodeApi } from './api.js';
import { onlyReads } from './reading-calls.js';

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

async function permissionAsk(
  api: OpencodeApi,
  directory: string,
  asked: z.infer<typeof Permission>,
): Promise<HarnessAsk> {
  const { id, sessionID, tool, permission, patterns, metadata } = asked;
  // The patterns of a shell command leave out its redirections and some of its parts.
  const subjects = permission === 'bash' && metadata.command ? [metadata.command] : patterns;
  const isReadingOutside =
    permission === 'external_directory' && (await onlyReads(api, { directory, sessionID, ...tool }));
  return {
    kind: 'permission',
    id,
    sessionId: sessionID,
    callId: tool?.callID ?? id,
    use: { tool: permission, subjects },
    readsIn: isReadingOutside ? patterns.map((pattern) => pattern.replace(/\/\*$/, '')) : undefined,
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
    ...questions.map(({ id, sessionID, questions: parts }): HarnessAsk => {
      const choices = parts
        .map(({ options }) => options.map(({ label }) => label).join(' / '))
        .filter(Boolean);
      const text = parts.map(({ question }) => question).join('\n');
      return {
        kind: 'question',
        id,
        sessionId: sessionID,
        text,
        // One press cannot answer several questions.
        options: parts.length === 1 ? parts.flatMap(({ options }) => options.map(({ label }) => label)) : [],
        detail: choices.map((line) => `Options: ${line}`).join('\n'),
      };
    }),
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
    // A rejected question would end the turn, and tell the model nothing.
    const text = decision.granted ? decision.text : `No answer is given. ${decision.text}`;
    const lines = text.split('\n');
    const answers = question.questions.map((_, index) => [
      lines.length === question.questions.length ? (lines[index] ?? '') : text,
    ]);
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
