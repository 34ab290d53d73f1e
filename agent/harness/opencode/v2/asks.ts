import * as z from 'zod';
import type { Decision } from '../../../../protocol/requests/index.js';
import { kindOf, toolUseOf } from '../../plugin-runtime/tool-use.js';
import type { HarnessAsk } from '../../port.js';
import { answersTo, questionAsk, typedAnswer } from '../../questions.js';
import { foldersReadBy, OUTSIDE_PERMISSION } from '../read-only-calls.js';
import { inDirectory, type OpencodeApi, sessionPath } from './api.js';
import { Message, toolPartsOf } from './messages.js';

/** The statuses for an ask that a person has already answered in opencode. */
const GONE = [404, 409];

const Permission = z.object({
  id: z.string(),
  sessionID: z.string(),
  action: z.string(),
  resources: z.array(z.string()),
  source: z.object({ messageID: z.string(), id: z.string() }).optional().catch(undefined),
  metadata: z.object({ files: z.array(z.object({ patch: z.string() })) }).catch({ files: [] }),
});
type Permission = z.infer<typeof Permission>;

const Form = z.object({
  id: z.string(),
  sessionID: z.string(),
  fields: z.array(
    z.object({
      key: z.string(),
      type: z.string(),
      title: z.string().optional(),
      description: z.string().optional(),
      options: z.array(z.object({ label: z.string(), value: z.string() })).default([]),
    }),
  ),
});
type Form = z.infer<typeof Form>;

async function readOpen(api: OpencodeApi, directory: string): Promise<[Permission[], Form[]]> {
  return Promise.all([
    api.get(z.array(Permission), '/permission/request', inDirectory(directory)),
    api.get(z.array(Form), '/form', inDirectory(directory)),
  ]);
}

async function permissionAsk(api: OpencodeApi, directory: string, asked: Permission): Promise<HarnessAsk> {
  const { id, sessionID, action, resources, source, metadata } = asked;
  const message =
    source && (await api.getIfPresent(Message, sessionPath(sessionID, 'message', source.messageID)));
  const calls = (message ? toolPartsOf(message) : [])
    .filter((part) => part.id === source?.id)
    .map(({ name, state }) => ({ tool: name, input: state.input }));

  // The resources of a shell command leave out some of its parts.
  const whole = calls.find(({ tool }) => kindOf(tool) === kindOf(action));
  return {
    kind: 'permission',
    id,
    sessionId: sessionID,
    callId: source?.id ?? id,
    use: whole
      ? toolUseOf(whole.tool, whole.input, directory)
      : { tool: kindOf(action), subjects: resources },
    readsIn: action === OUTSIDE_PERMISSION ? foldersReadBy(calls, resources) : undefined,
    detail: metadata.files.map(({ patch }) => patch).join('\n'),
  };
}

function formAsk({ id, sessionID, fields }: Form): HarnessAsk {
  const questions = fields.map(({ key, title, description, options }) => ({
    text: description ?? title ?? key,
    options: options.map(({ label }) => label),
  }));
  return questionAsk(id, sessionID, questions);
}

/** The open asks of every session in a directory. */
export async function readAsks(api: OpencodeApi, directory: string): Promise<HarnessAsk[]> {
  const [permissions, forms] = await readOpen(api, directory);
  return [
    ...(await Promise.all(permissions.map((asked) => permissionAsk(api, directory, asked)))),
    ...forms.map(formAsk),
  ];
}

export async function answerAsk(
  api: OpencodeApi,
  directory: string,
  askId: string,
  decision: Decision,
): Promise<void> {
  const [permissions, forms] = await readOpen(api, directory);
  const form = forms.find(({ id }) => id === askId);
  if (form) return answerForm(api, form, decision);

  const permission = permissions.find(({ id }) => id === askId);
  if (!permission) return;
  // Never `always`, which is saved for the whole project. A rejection with no message would end the turn.
  const body = decision.granted
    ? { decision: 'once' }
    : { decision: 'reject', message: decision.text || 'Denied.' };
  await api.change('POST', sessionPath(permission.sessionID, 'permission', askId, 'reply'), { body }, GONE);
}

async function answerForm(
  api: OpencodeApi,
  { id, sessionID, fields }: Form,
  decision: Decision,
): Promise<void> {
  const texts = answersTo(fields.length, decision);
  const answer = Object.fromEntries(
    fields.map(({ key, type, options }, index) => {
      const text = texts[index] ?? '';
      return [key, typedAnswer(type, options.find(({ label }) => label === text)?.value ?? text)];
    }),
  );
  const path = sessionPath(sessionID, 'form', id);
  // If the answer fits no field, dismiss the form with it as the message.
  if (!(await api.change('POST', `${path}/reply`, { body: { answer } }, [400, ...GONE])))
    await api.change('DELETE', path, { query: { message: texts[0] ?? '' } }, GONE);
}
