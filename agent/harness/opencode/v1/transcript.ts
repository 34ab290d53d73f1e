import * as z from 'zod';
import type { TranscriptEntry } from '../../../../protocol/turns.js';
import type { SessionAddress, Todo } from '../../port.js';
import { callStatusOf } from '../call-status.js';
import type { OpencodeApi } from './api.js';
import type { Message, Part } from './messages.js';
import { readMessages } from './read-session.js';

export async function readTranscript(api: OpencodeApi, session: SessionAddress): Promise<TranscriptEntry[]> {
  return (await readMessages(api, session)).flatMap(entriesOf);
}

function entriesOf({ info, parts }: Message): TranscriptEntry[] {
  const at = new Date(info.time.created).toISOString();
  return parts.flatMap((part): TranscriptEntry[] => {
    if (part.type === 'tool')
      return [{ at, role: 'tool', text: describeCall(part), status: callStatusOf(part.state) }];
    return part.type === 'text' && part.text?.trim() ? [{ at, role: info.role, text: part.text }] : [];
  });
}

function describeCall({ tool, state }: Part): string {
  const call = `${tool} ${state?.title || JSON.stringify(state?.input ?? {})}`;
  return `${call}\n${state?.output ?? state?.error ?? `(${state?.status})`}`.trimEnd();
}

export async function readTodos(api: OpencodeApi, { id, directory }: SessionAddress): Promise<Todo[]> {
  const todos = await api.read(
    z.array(z.object({ content: z.string(), status: z.string() })),
    (client, options) => client.session.todo({ sessionID: id, directory }, options),
  );
  return todos.map(({ content, status }) => ({
    text: content,
    done: ['completed', 'cancelled'].includes(status),
  }));
}
