import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { Transcript } from '../../protocol/records/work.js';
import { oneLine } from '../../protocol/text.js';
import type { TranscriptEntry } from '../../protocol/turns.js';

const TOOL_CALL_STATUSES = { running: 'in_progress', passed: 'completed', failed: 'failed' } as const;

/** Turns successive polls of a session's transcript into ACP updates. An entry may grow or change between polls. */
export class TranscriptTracker {
  private readonly sentTexts = new Map<number, string>();

  constructor(private readonly sessionId: string) {}

  /** A replay shows prompts as user messages. Live, the editor has its own already, so prompts appear as thoughts. */
  newUpdates({ entries, total }: Transcript, isReplay: boolean): SessionUpdate[] {
    const first = total - entries.length;
    for (const index of this.sentTexts.keys()) if (index < first) this.sentTexts.delete(index);

    return entries.flatMap((entry, offset) => {
      const index = first + offset;
      const sent = this.sentTexts.get(index);
      this.sentTexts.set(index, entry.text);
      return sent === entry.text ? [] : toUpdates(entry, `${this.sessionId}/${index}`, sent, isReplay);
    });
  }
}

function toUpdates(
  { role, text, status = 'passed' }: TranscriptEntry,
  id: string,
  sent: string | undefined,
  isReplay: boolean,
): SessionUpdate[] {
  if (role === 'tool') {
    const [title = '', ...lines] = text.split('\n');
    const output = { type: 'text' as const, text: toCodeBlock(lines.join('\n')) };
    return [
      {
        sessionUpdate: sent === undefined ? 'tool_call' : 'tool_call_update',
        toolCallId: id,
        title: oneLine(title, 200),
        status: TOOL_CALL_STATUSES[status],
        content: status === 'running' ? [] : [{ type: 'content', content: output }],
      },
    ];
  }
  if (sent !== undefined && !text.startsWith(sent)) return [];

  const added = text.slice(sent?.length);
  if (role === 'assistant') return [textChunk('agent_message_chunk', id, added)];
  if (isReplay) return [textChunk('user_message_chunk', id, added)];
  return [textChunk('agent_thought_chunk', id, `Prompted: ${oneLine(added, 300)}\n`)];
}

function textChunk(
  sessionUpdate: 'user_message_chunk' | 'agent_message_chunk' | 'agent_thought_chunk',
  messageId: string,
  text: string,
): SessionUpdate {
  return { sessionUpdate, messageId, content: { type: 'text', text } };
}

/** Editors render content as Markdown, so the fence must be longer than any run of backticks in the text. */
function toCodeBlock(text: string): string {
  const longest = Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}
